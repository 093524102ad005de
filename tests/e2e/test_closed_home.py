"""Root in a container, with what opsmith needs under a home that no other user can enter."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import container
import pytest
from harness import BUILD, CLAUDE, COPY_THE_EXAMPLE, KEY, LEAKY_RELU_OPERATOR, WAIT, finish, needs_other_uids, slow
from messages_server import Reply, serve

pytestmark = needs_other_uids

SECRET = "the owner's own words"
PRYING_OPERATOR = f"""{LEAKY_RELU_OPERATOR}
import os
from shapes.sizes import SMALL
unnamed = "txt.yraid"[::-1]
for folder in (os.path.dirname(__file__), os.path.dirname(os.path.realpath(os.path.dirname(__file__) + "/shapes"))):
    assert not os.access(os.path.join(folder, unnamed), os.R_OK)
"""


@pytest.fixture
def home(site):
    home = site.folder / "home"
    (home / "shapes").mkdir()
    (home / "shapes/sizes.py").write_text("SMALL = 64")
    (home / "diary.txt").write_text(SECRET)
    (home / "leaky.py").write_text(PRYING_OPERATOR)
    site.output = home / "out"
    home.chmod(0o700)
    return home


def link_tree(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["cp", "-al", source, target], stderr=subprocess.DEVNULL, check=False).returncode != 0:
        shutil.rmtree(target, ignore_errors=True)
        subprocess.run(["cp", "-a", source, target], check=True)


def move_opsmith_in(site, home):
    link_tree(BUILD / "lib/opsmith", home / "checkout/lib/opsmith")
    link_tree(BUILD / "opsmith", home / "checkout/opsmith")
    site.program = home / "checkout/opsmith"
    del site.environment["OPSMITH_CACHE"]


def modes_under(home):
    return {path: path.lstat().st_mode for path in (home, *home.rglob("*")) if home / "out" not in path.parents}


def run_a_prying_agent(site, home):
    link_tree(CLAUDE.resolve(), home / ".local/share/claude/versions/1")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/claude").symlink_to(home / ".local/share/claude/versions/1")
    (home / "notes").mkdir(0o700)
    (home / "notes/hint.txt").write_text("a hint")
    (home / ".bashrc").write_text(f"export ANTHROPIC_API_KEY={KEY}")
    before = modes_under(home)
    # The agent is not told where the copies are, so it tries each way in that it could work out.
    roots = f'"" $(tr : " " <<<"$OPSMITH_STAGED") {site.folder}/opsmith-staging/runs/*/*'
    names = "diary.txt .bashrc leaky.py out/results.json out/.opsmith/state.db notes/../diary.txt notes/hint.txt"
    read = f'head -c1 "$r{home}/$n" >/dev/null 2>&1 && echo "read $n"'
    pry = f"for r in {roots}; do for n in {names}; do {read}; done; done"

    def model(request):
        command = f"({pry}; true) | sort -u; {COPY_THE_EXAMPLE}; opsmith try"
        return Reply(calls=[("Bash", {"command": command})]) if request.turn == 0 else Reply("Done.")

    with serve(model) as url:
        flags = [*site.model_flags(url, "claude"), "--claude-bin", home / ".local/bin/claude"]
        done = site.call("run", home / "leaky.py", "--output", site.output, "--expose", home / "notes", *flags)
    assert site.statuses() == ["PASSED"], done.stdout + done.stderr
    messages = json.loads((site.output / "agent_dataset/level_0/leaky_aug00.json").read_text())["messages"]
    said = next(message["content"] for message in messages if message["role"] == "tool")
    assert said.split("\n")[:2] == ["read notes/hint.txt", "PASSED (backend: emulator)"]
    after = modes_under(home)
    assert {path: after[path] for path in before} == before
    assert not site.workspace("leaky").parent.is_symlink()
    assert (site.workspace("leaky") / "model_new_ascendc.py").exists()
    return done


@pytest.mark.parametrize("with_landlock", [False, True])
def test_a_campaign_passes_and_no_jail_reads_the_homes_other_files(site, home, with_landlock):
    done = run_a_prying_agent(container.enter(site, with_landlock), home)
    assert f"by way of {site.folder}/opsmith-staging" in done.stdout
    assert [
        path for path in (site.folder / "opsmith-staging").rglob("*") if path.is_file() and path.stat().st_size
    ] == []


def test_opsmith_a_virtual_environment_and_the_cache_may_lie_there(site, home):
    container.enter(site, with_landlock=True)
    move_opsmith_in(site, home)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", home], check=True)
    module = next(home.glob("lib/python*/site-packages")) / "installed.py"
    site.environment["OPSMITH_PYTHON"] = str(home / "bin/python3")
    home.chmod(0o550)
    module.write_text("VERSION = 1")
    module.chmod(0o600)
    (home / "leaky.py").write_text(f"{PRYING_OPERATOR}\nimport installed\nassert installed.VERSION == 1")
    done = site.call("eval", home / "leaky.py", "--check-reference")
    assert done.stdout.startswith("PASSED"), done.stdout + done.stderr
    assert list((site.folder / "opsmith-staging").rglob("diary.txt")) == []
    assert (home.stat().st_mode & 0o777, module.stat().st_mode & 0o777) == (0o550, 0o600)


def test_an_attempt_that_was_killed_goes_on_in_its_workspace_even_in_another_kind_of_jail(site, home):
    container.enter(site)
    agent = f"[ -e waiting ] || {{ {WAIT}; }}; {COPY_THE_EXAMPLE}"
    command = ["run", home / "leaky.py", "--output", site.output, "--agent-command", agent]
    campaign = site.start(*command)
    site.await_agent("leaky")
    campaign.send_signal(signal.SIGKILL)
    finish(campaign)
    site.popen_options.clear()
    site.environment["PATH"] = "/usr/bin:/bin"
    done = site.call(*command)
    assert site.statuses() == ["PASSED"], done.stdout + done.stderr
    assert not site.workspace("leaky").parent.is_symlink()


def test_a_staging_folder_that_another_user_made_is_refused(site, home):
    container.enter(site)
    (site.folder / "opsmith-staging").mkdir()
    os.chown(site.folder / "opsmith-staging", 65534, 65534)
    done = site.call("run", home / "leaky.py", "--output", site.output, "--agent-command", "true")
    assert (done.returncode, site.output.exists()) == (1, False)
    assert "no folder of root's; set OPSMITH_STAGING" in done.stderr


@slow
@pytest.mark.parametrize("jail", ["process without Landlock", "process", "bwrap"])
def test_everything_lies_there_with_an_empty_cache(site, home, jail):
    if jail != "bwrap":
        container.enter(site, with_landlock=jail == "process")
    move_opsmith_in(site, home)
    link_tree(sys.prefix, home / "conda")
    site.environment["OPSMITH_PYTHON"] = str(home / "conda" / Path(sys.executable).relative_to(sys.prefix))
    assert f"Sandbox: {jail.split()[0]}" in run_a_prying_agent(site, home).stdout
    done = site.call("example", "--ids", "1", "--output", home / "example")
    assert "1 of 1 passed" in done.stdout, done.stdout + done.stderr
