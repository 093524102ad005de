"""Asks the program for its commands and flags. What its help leaves out is left out here."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Flag:
    """A positional argument has one name, without a dash."""

    names: list[str]
    value: str
    help: str

    @property
    def is_positional(self) -> bool:
        return not self.names[0].startswith("-")

    @property
    def stands_in_for_flags(self) -> bool:
        return "in place of" in self.help

    @property
    def choices(self) -> list[str]:
        """From a value such as `wrong|right`, or a help that is just a list, such as `auto, cann or emulator`."""
        if re.fullmatch(r"[a-z]+(\|[a-z]+)+", self.value):
            return self.value.split("|")
        bare = re.sub(r" \([^)]*\)", "", self.help).rpartition(": ")[2]
        words = re.split(r",? or |, ", bare)
        return words if len(words) > 1 and all(re.fullmatch(r"[a-z][\w-]*", word) for word in words) else []


@dataclass
class Command:
    words: list[str]
    brief: str = ""
    summary: str = ""
    flags: list[Flag] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)

    @property
    def options(self) -> list[Flag]:
        return [flag for flag in self.flags if not flag.is_positional]

    def walk(self) -> Iterator[Command]:
        yield self
        for command in self.commands:
            yield from command.walk()


def ask(program: list[str], *words: str) -> str:
    return subprocess.check_output([*program, *words], text=True, encoding="utf-8")


def read_command(program: list[str], words: list[str], brief: str = "") -> Command:
    text = ask(program, *words, "--help")
    if text.startswith(" ".join(["Usage: opsmith", *words, "COMMAND"])):
        listed = re.findall(r"^  (\S+) +(\S.*)$", text, re.MULTILINE)
        return Command(words, brief, commands=[read_command(program, [*words, name], line) for name, line in listed])
    described = json.loads(ask(program, *words, "--help-json"))
    return Command(words, brief, described["summary"], [Flag(**flag) for flag in described["flags"]])
