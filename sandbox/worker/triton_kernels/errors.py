"""The ways in which a launch on the interpreter fails. Each message is whole but for the kernel's line."""

from __future__ import annotations


class Refused(Exception):
    """A card's compiler would not take the kernel."""


class Fault(Exception):
    """The kernel did what ends a launch on a card."""


class Lacking(Exception):
    """A card can do it, and the interpreter cannot."""


class OutOfTime(BaseException):
    """Triton's own `except` must not hide it."""
