"""An installed tree, moved before it is used. The slow trials of the packages are in packaging/trials."""

import json
import os
import pty
import re
import select
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, COPY_THE_EXAMPLE, ROOT, slow
from messages_server import Reply, serve

NOBODY = 65534


def install(prefix, *components):
    for component in components:
        command = ["cmake", "--install", BUILD, "--prefix", prefix, "--component", component]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture
def tree(site):
    install(site.folder / "first", "tree")
    moved = (site.folder / "first").rename(site.folder / "moved 目录")
    site.program = moved / "bin/opsmith"
    return moved


def listed_flags(site, *command):
    return set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", site.call(*command, "--help").stdout, re.MULTILINE))


def test_the_tree_is_whole_and_leads_nowhere_else(site, tree):
    for folder, copy in (("config", "share/opsmith/config"), ("examples", "share/opsmith/examples")):
        for source in (ROOT / folder).rglob("*"):
            if source.is_file() and "__pycache__" not in source.parts:
                assert (tree / copy / source.relative_to(ROOT / folder)).read_bytes() == source.read_bytes()
    assert (tree / "share/doc/opsmith/LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    for path in tree.rglob("*"):
        assert tree in path.resolve(strict=True).parents
        assert path.is_dir() or os.fsencode(BUILD / "lib") not in path.read_bytes(), path
    assert "ascendc-kernel" in site.call("skills", "list").stdout

    site.program = shutil.copy(site.program, site.folder)
    assert "do not copy it" in site.call("skills", "list").stderr


def test_the_man_page_has_the_listed_flags_and_no_hidden_one(site, tree):
    page = (tree / "share/man/man1/opsmith.1").read_text().replace("\\-", "-").replace("\\&", "")
    sections = {text.split("\n")[0]: text for text in page.split("\n.SS opsmith ")[1:]}
    commands = re.findall(r"^  (\S+) +\S", site.call("--help").stdout, re.MULTILINE)
    assert {title.split()[0] for title in sections} == set(commands)
    for command in ("run", "serve", "skills install"):
        shown = set(re.findall(r"\\fB(--[\w-]+)", sections[command]))
        assert shown | {"--help"} == listed_flags(site, *command.split())
    assert "--detach" in page
    assert "--detached" not in page


def test_bash_completes_commands_flags_and_choices(site, tree):
    def complete(*words):
        script = 'source "$0"; COMP_WORDS=(opsmith "$@") COMP_CWORD=$#; compopt() { echo "$2"; }; _opsmith'
        file = tree / "share/bash-completion/completions/opsmith"
        return subprocess.check_output(["bash", "-c", script + '; echo "${COMPREPLY[@]}"', file, *words], text=True)

    assert complete("ru").split() == ["run", "run-dataset"]
    assert complete("skills", "un").split() == ["uninstall"]
    assert set(complete("run", "--fresh", "--").split()) == listed_flags(site, "run")
    assert complete("serve", "--det").split() == ["--detach"]
    assert complete("run", "--backend", "").split() == ["auto", "cann", "emulator"]
    assert complete("run", "--backend", "=", "e").split() == ["emulator"]
    assert complete("run", "--output", "").split() == ["dirnames"]
    assert complete("diagnose", "").split() == ["default"]


def test_zsh_completes_at_a_terminal(site, tree):
    ours, theirs = pty.openpty()
    site.program = "zsh"
    site.environment.update(TERM="dumb", LANG="C.UTF-8")
    site.start("-f", "-i", stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
    os.close(theirs)

    def enter(line):
        os.write(ours, line.encode() + b"\n")
        shown = b""
        while not (ran := re.search(rb"ran:([^$\n]*) end", shown)):
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 4096)
        return ran[1].decode()

    functions = shlex.quote(str(tree / "share/zsh/site-functions"))
    enter(f"fpath+=({functions}); autoload compinit; compinit -uD; opsmith() {{ echo ran:$* end; }}; opsmith")
    assert enter("opsmith doc\t--sandb\tb\t") == "doctor --sandbox=bwrap"
    assert enter("opsmith skills ins\t--to ho\t") == "skills install --to home"
    assert enter("opsmith serve --det\t") == "serve --detach"
    os.close(ours)


@pytest.mark.skipif(not Path("/etc/debian_version").exists(), reason="the libraries are taken from Debian's packages")
def test_the_tarballs_tree_runs_on_its_own_libraries_and_keeps_them_to_itself(site, tree):
    install(tree, "runtime", "licences")
    runtime = tree / "lib/opsmith/runtime"
    daemon = site.serve()
    mapped = re.findall(r" (/.*\.so.*)", Path(f"/proc/{daemon.pid}/maps").read_text())
    assert {Path(library).parent for library in mapped} == {runtime}
    assert Path(f"/proc/{daemon.pid}/comm").read_text() == "opsmith\n"

    with serve(lambda request: Reply("Hello.")) as url:
        doctor = site.start("doctor", "--backend", "emulator", *site.model_flags(url))
        assert re.match("ok +agent: opsmith", next(line for line in doctor.stdout if " agent:" in line))
    doctor.terminate()  # Its kernels would take a minute.

    spy = site.folder / "python"
    spy.write_text("#!/bin/sh\nenv >variables\n")
    spy.chmod(0o755)
    site.call("example", "--python", spy)
    assert "HOME=" in (site.folder / "variables").read_text()
    assert "runtime" not in (site.folder / "variables").read_text()

    licences = tree / "share/doc/opsmith/licences"
    assert re.search(r"^libc6 glibc 2\.", (licences / "README").read_text(), re.MULTILINE)
    assert "Lesser General Public" in (licences / "libc6.txt").read_text()
    assert (licences / "common/LGPL-2.1").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="it acts as an ordinary user and as root")
@slow
def test_it_serves_an_ordinary_user_and_root_in_that_users_home(site, tree):
    site.benchmark = site.folder / "benchmark"
    site.folder.chmod(0o700)
    os.chown(site.folder, NOBODY, NOBODY)
    os.chown(site.folder / "home", NOBODY, NOBODY)
    site.add_operators(1)
    has_the_python = "python3 -c 'import importlib.util as u; assert u.find_spec(\"torch\")'"
    agent = f"{COPY_THE_EXAMPLE}; {has_the_python} && opsmith try"
    flags = site.run_flags("--ids", "1", "--rounds", "1", "--agent-command", agent)
    site.program = BUILD / "opsmith"
    site.environment["OPSMITH_HOME"] = str(site.folder / "root's home")
    site.call(*flags, "--output", site.folder / "root's")
    del site.environment["OPSMITH_HOME"]
    assert json.loads((site.folder / "root's/1_Leaky/verdict.json").read_text())["status"] == "PASSED"

    as_nobody = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    site.program = shutil.which("setpriv")
    if site.call(*as_nobody, "test", "-x", sys.executable).returncode != 0:
        pytest.skip("an ordinary user cannot reach this Python")
    del site.environment["OPSMITH_CACHE"]
    done = site.call(*as_nobody, tree / "bin/run_benchmark_ascendc.sh", *flags[1:])
    assert (done.returncode, site.statuses()) == (0, ["PASSED"]), done.stdout + done.stderr
    assert "try: PASSED" in done.stdout

    if Path("/etc/debian_version").exists():
        install(tree, "runtime")  # From here on, jails run opsmith as the tarball has it.
    done = site.call(*as_nobody, tree / "bin/opsmith", *flags, "--fresh", "--sandbox", "process")
    assert "try: PASSED" in done.stdout, done.stdout + done.stderr
    assert "not protected" not in done.stderr

    done = site.call(*as_nobody, tree / "bin/opsmith", "example", "--ids", "1")
    site.output = site.folder / "example-output"
    assert (done.returncode, site.statuses()) == (0, ["PASSED"]), done.stdout + done.stderr
