import contextlib
import socket
import sqlite3

import pytest
from harness import BUILD


def plan(site, *flags):
    done = site.run("--dry-run", "--agent-command", "true", *flags)
    assert done.returncode == 0, done.stderr
    assert not site.output.exists()
    done.ids = [int(line.split()[2].split("_")[0]) for line in done.stdout.splitlines() if line.startswith("Would run")]
    return done


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        (["--ids", "1-3,5"], [1, 2, 3, 5]),
        (["--ids", "3, 7"], [3, 7]),
        (["--ids", "2,4,"], [2, 4]),
        (["--ids", "03"], [3]),
        (["--ids=3，7"], [3, 7]),
        (["--ids", "10,3,3"], [3, 10]),
        (["--range", "5"], [5]),
        (["--range", "9-11", "--level=1"], [9, 10, 11]),
        (["--range", "", "--ids", "2"], [2]),
        (["--level", "0", "--range", "1-99"], [42]),
    ],
)
def test_selects_what_was_meant(site, flags, ids):
    site.add_operators(12)
    site.add_operator("42_Zero", level=0)
    (site.benchmark / "level1/1_Leaky_all_case.json").touch()
    assert plan(site, *flags).ids == ids


def test_precedence_and_missing_ids_are_announced(site):
    site.add_operators(3)
    done = plan(site, "--ids", "1", "--range", "2-5", "--npu", "7", "--npu-list", "0-3,3")
    assert done.ids == [2, 3]
    assert "NPUs: 0,1,2,3 (leased for each run), for 16 agents at once" in done.stdout
    for warning in ("--ids is ignored", "--npu is ignored", "has no operator 4-5"):
        assert warning in done.stderr


def test_a_home_folder_is_not_taken_for_a_project(site):
    site.add_operators(1)
    (site.folder / ".claude").mkdir()
    (site.folder / ".claude/CLAUDE.md").touch()
    assert "Profile: the .claude here" in plan(site, "--ids", "1").stdout
    site.environment["HOME"] = str(site.folder)
    assert "Profile:" not in plan(site, "--ids", "1").stdout


def test_default_jobs(site):
    site.add_operators(1)
    assert "NPUs: 0 (leased for each run), for 1 agent at once" in plan(site, "--ids", "1").stdout
    assert "(pinned), for 2 agents" in plan(site, "--ids", "1", "--npu-list", "4,5", "--device-mode", "pin").stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--range", "5-1"], ["--range", "1-5"]),
        (["--range", "1,3"], ["--range", "--ids 1,3"]),
        (["--ids", "banana"], ["--ids", "banana"]),
        (["--ids", "7"], ["--ids", "choose from 1-2"]),
        (["--ids"], ["--ids has no value"]),
        (["--ids", "--strict"], ["--ids has no value"]),
        (["--ids", "1,", "2"], ["--ids", "quotes"]),
        (["--npu", "0,1"], ["--npu", "--npu-list 0-1"]),
        (["--npu", "-1"], ["--npu"]),
        (["--npu-list", "0-99999999"], ["--npu-list", "1023"]),
        (["--level", "9"], ["--level 9", "choose from level1"]),
        (["--level", "x\ny"], ["--level"]),
        (["--benchmark-dir", "nowhere"], ["--benchmark-dir", "No such file"]),
        (["--benchmark-dir", "基准 测试/level1/"], ["--benchmark-dir", "the folder above"]),
        (["--output", "基准 测试/level1/1_Leaky.py/x"], ["--output", "not a folder"]),
        (["--jobs", "0"], ["--jobs", "from 1 to"]),
        (["--timeout", "2h"], ["--timeout", "whole number"]),
        (["--agent", "gpt"], ["--agent", "choose from claude"]),
        (["--agent", "command"], ["--agent-command is required"]),
        (["--claude-bin", "absent"], ["--claude-bin", "npm install"]),
        (["--agent", "anthropic"], ["--model"]),
        (["--agent", "anthropic", "--model", "m"], ["ANTHROPIC_API_KEY", "--base-url"]),
        (["--base-url", "127.0.0.1:1"], ["--base-url", "https://"]),
        (["--agent-command", "true", "--python", "/bin/false"], ["--python", "PyTorch"]),
        (["--profile", "home"], ["--profile", "CLAUDE.md"]),
        (["--expose", "/"], ["--expose /", "further down"]),
        (["--nope"], ["--nope is not a flag"]),
    ],
)
def test_bad_input_gets_one_line_and_starts_nothing(site, flags, words):
    site.benchmark = site.folder / "基准 测试"
    site.add_operators(2)
    done = site.run("--ids", "1", *flags)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    for word in words:
        assert word in done.stderr
    assert not site.output.exists()


@pytest.mark.parametrize("flag", ["--benchmark-dir", "--level", "--output", "--ids"])
def test_required_flags(site, flag):
    site.add_operators(1)
    flags = site.run_flags("--ids", "1")
    del flags[flags.index(flag) : flags.index(flag) + 2]
    done = site.call(*flags)
    assert done.returncode == 1
    assert f"{flag} is required" in done.stderr


@pytest.mark.parametrize("flag", ["--http", "--proxy-port"])
def test_a_busy_port_is_an_error(site, flag):
    site.add_operators(1)
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        done = site.run("--ids", "1", "--agent-command", "true", flag, taken.getsockname()[1])
    assert done.returncode == 1
    assert done.stderr.startswith(f"opsmith: {flag}: cannot listen")
    assert not site.output.exists()


def test_the_old_script_forwards_and_names_the_backend_first(site):
    site.add_operators(2)
    site.program = BUILD / "run_benchmark_ascendc.sh"
    done = site.call(*site.run_flags("--range", "1-2", "--npu", "0", "--dry-run", "--backend", "auto")[1:])
    assert done.returncode == 0
    assert done.stdout.startswith("Backend: emulator, because this machine has no Ascend device")
    assert "Would run 2_Leaky" in done.stdout


@pytest.mark.parametrize("command", [["try"], ["agent", "--model", "m"]])
def test_agent_commands_refuse_to_run_outside_a_jail(site, command):
    done = site.call(*command)
    assert done.returncode == 1
    assert "for agents in a campaign" in done.stderr


def test_a_dry_run_leaves_an_earlier_store_as_it_is(site):
    site.add_operators(2)
    flags = ["--checks", "benchmark", "--rounds", "1", "--agent-command", "true"]
    site.run("--ids", "1", *flags)
    store = site.output / ".opsmith/state.db"
    for version, code, words in [(3, 0, "1 finished earlier"), (2, 1, "format version 2"), (0, 0, "Would run 1_")]:
        with contextlib.closing(sqlite3.connect(store)) as database:
            database.execute(f"PRAGMA user_version = {version}")
        before = store.read_bytes()
        done = site.run("--ids", "1,2", "--dry-run", *flags)
        assert (done.returncode, words in done.stdout + done.stderr) == (code, True), done.stderr
        assert store.read_bytes() == before
