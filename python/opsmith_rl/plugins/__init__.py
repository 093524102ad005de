"""Modules that a trainer imports, and that register something with it. Only these import a trainer."""
