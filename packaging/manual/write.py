"""Writes the man page and the completions.

Usage: write.py FOLDER [EMULATOR...] PROGRAM
"""

from __future__ import annotations

import sys
from pathlib import Path

from commands import ask, read_command
from completions import bash_completion, zsh_completion
from man_page import man_page


def main() -> None:
    folder, program = Path(sys.argv[1]), sys.argv[2:]
    commands = read_command(program, [])
    (folder / "opsmith.1").write_text(man_page(commands, ask(program, "--version").strip()), encoding="utf-8")
    (folder / "opsmith.bash").write_text(bash_completion(commands), encoding="utf-8")
    (folder / "_opsmith").write_text(zsh_completion(commands), encoding="utf-8")


if __name__ == "__main__":
    main()
