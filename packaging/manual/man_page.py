"""opsmith(1), in roff."""

from __future__ import annotations

from commands import Command, Flag

HEAD = r""".SH NAME
opsmith \- have LLM agents write AscendC kernels, and judge them
.SH SYNOPSIS
.B opsmith
.I COMMAND
.RI [ FLAG ...]
.SH DESCRIPTION
opsmith drives agents through a benchmark's operators, judges every kernel itself, and keeps the conversations as
training data.
Start with
.BR "opsmith example" ,
and check a machine with
.BR "opsmith doctor" .
.SH COMMANDS"""

TAIL = r""".SH FILES
.TP
.I ~/.config/opsmith/opsmith.toml
Endpoints, keys and budgets.
.TP
.IR ~/.opsmith ", or " OPSMITH_HOME
The daemon's socket and logs, and learned cases.
.TP
.IR ~/.cache/opsmith ", or " OPSMITH_CACHE
Builds and references.
.TP
.IR /var/tmp/opsmith\-staging ", or under " OPSMITH_STAGING
For root's jails, copies of what lies in closed folders.
.SH SEE ALSO
The manual, in
.I share/doc/opsmith
of the installed tree.
"""


def roff(text: str) -> str:
    plain = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("~", r"\(ti")
    return r"\&" + "".join(letter if letter.isascii() else rf"\[u{ord(letter):04X}]" for letter in plain)


def heading(flag: Flag) -> str:
    if flag.is_positional:
        return rf"\fI{roff(flag.names[0])}\fR"
    names = ", ".join(rf"\fB{roff(name)}\fR" for name in flag.names)
    return rf"{names} \fI{roff(flag.value)}\fR" if flag.value else names


def man_page(program: Command, version: str) -> str:
    lines = [f'.TH OPSMITH 1 "" "{version}" "User Commands"', ".nh", ".ad l", HEAD]
    for command in program.commands:
        lines += [".TP 14", f".B {roff(command.words[0])}", roff(command.brief)]

    lines.append(".SH FLAGS")
    leaves = [command for command in program.walk() if not command.commands]
    for command in leaves:
        positionals = [flag.names[0] for flag in command.flags if flag.is_positional and not flag.stands_in_for_flags]
        lines += [f".SS {roff(' '.join(['opsmith', *command.words, *positionals]))}", roff(command.summary)]
        flags = [flag for flag in command.flags if flag.help and "--help" not in flag.names]
        first = next(other for other in leaves if other.flags == command.flags)
        if first is not command and len(flags) > 10:
            lines.append(rf"It takes the flags of \fBopsmith {roff(' '.join(first.words))}\fR.")
            continue
        for flag in flags:
            lines += [".TP", heading(flag), roff(flag.help)]
    return "\n".join([*lines, TAIL])
