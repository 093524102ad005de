"""Completion for bash and for zsh."""

from __future__ import annotations

import re
from shlex import quote

from commands import Command, Flag

BASH = """\
# bash completion for opsmith, made from the program's own flags.
_opsmith() {
  local current=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} command='' words='' word
  # bash splits --flag=value in three.
  if [[ $current == = ]]; then current=''; elif [[ $flag == = ]]; then flag=${COMP_WORDS[COMP_CWORD - 2]}; fi
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $command/$word in %s) command=$command/$word ;; *) break ;; esac
  done
  COMPREPLY=()
  case "$command $flag" in
%s
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -F _opsmith opsmith
"""
# Readline's own completion of names, which quotes them properly.
BASH_PATHS = {"folder": "compopt -o dirnames", "file": "compopt -o default"}
ZSH_PATHS = {"folder": "_files -/", "file": "_files"}


def path_kind(flag: Flag) -> str:
    if flag.value.endswith("DIR"):
        return "folder"
    return "file" if flag.is_positional or flag.value in ("FILE", "PATH") else ""


def bash_arms(command: Command) -> list[str]:
    path = "".join(f"/{word}" for word in command.words)
    if command.commands:
        return [f"'{path} '*) words={quote(' '.join(child.words[-1] for child in command.commands))} ;;"]
    arms = []
    for flag in command.options:
        if flag.value:
            action = BASH_PATHS.get(path_kind(flag), f"words={quote(' '.join(flag.choices))}")
            arms.append(" | ".join(f"'{path} {name}'" for name in flag.names) + f") {action} ;;")
    flags = f"words={quote(' '.join(name for flag in command.options for name in flag.names))}"
    if command.options != command.flags:
        flags = f"if [[ $current == -* ]]; then {flags}; else {BASH_PATHS['file']}; fi"
    return [*arms, f"'{path} '*) {flags} ;;"]


def bash_completion(program: Command) -> str:
    paths = " | ".join("/" + "/".join(command.words) for command in program.walk() if command.words)
    return BASH % (paths, "\n".join(f"    {arm}" for command in program.walk() for arm in bash_arms(command)))


def zsh_text(text: str) -> str:
    return re.sub(r"([\\:\[\]])", r"\\\1", text)


def zsh_specifications(command: Command) -> list[str]:
    found = []
    for flag in command.options:
        action = ZSH_PATHS.get(path_kind(flag), f"({' '.join(flag.choices)})" if flag.choices else " ")
        for name in flag.names:
            takes = ("=" if name.startswith("--") else "+") if flag.value else ""
            value = f":{zsh_text(flag.value)}:{action}" if flag.value else ""
            found.append(f"*{name}{takes}[{zsh_text(flag.help)}]{value}")
    return found if command.options == command.flags else [*found, "*:path:_files"]


def zsh_name(command: Command) -> str:
    return "_".join(["_opsmith", *command.words, "arguments"])


def zsh_function(command: Command) -> str:
    if not command.commands:
        body = " \\\n    ".join(["  _arguments", *map(quote, zsh_specifications(command))])
    else:
        listed = "".join(f"\n    {quote(child.words[-1] + ':' + child.brief)}" for child in command.commands)
        arms = "".join(f"\n    {child.words[-1]}) {zsh_name(child)} ;;" for child in command.commands)
        body = f"""\
  local -a choices=({listed})
  if (( CURRENT == 2 )); then _describe command choices; return; fi
  shift words
  (( CURRENT-- ))
  case $words[1] in{arms}
  esac"""
    return f"{zsh_name(command)}() {{\n{body}\n}}\n"


def zsh_completion(program: Command) -> str:
    head = "#compdef opsmith\n# zsh completion for opsmith, made from the program's own flags.\n"
    return "\n".join([head, *map(zsh_function, program.walk()), zsh_name(program) + "\n"])
