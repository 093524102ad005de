"""Hostile workspaces, a full disk, and everything going wrong at once."""

import contextlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import COPY_THE_EXAMPLE, WAIT, finish, slow, wait_until
from messages_server import Reply, serve


def test_a_hostile_agent_costs_only_its_own_attempt(site):
    outside = site.folder / "outside"
    outside.write_text("untouched")
    deeds = {
        "1_Link": f"ln -s {outside} model_new_ascendc.py; rm -r ~/.claude 1_Link.py; ln -s {outside} 1_Link.py",
        "2_Fifo": "mkfifo model_new_ascendc.py",
        "3_Huge": "mkdir kernel; touch model_new_ascendc.py; truncate -s 20G kernel/big.cpp",
        "4_Storm": "for n in $(seq 600); do sleep 1000 & done; wait",
        # Its second round can take the lock only if what the first left running is dead.
        "5_Loud": "if mkdir once; then head -c 80M /dev/zero; exec 9> lock; flock 9; setsid sleep 1000 & "
        "else flock -n lock touch alone; fi",
    }
    for name in deeds:
        site.add_operator(name)
    agent = "case $OPSMITH_OPERATOR in " + "".join(f"{name}) {deed} ;; " for name, deed in deeds.items()) + "esac"
    done = site.run("--ids", "all", "--npu-list", "0", "--rounds", "2", "--agent-command", agent)

    verdicts = [row["verdict"] for row in site.results().values()]
    assert (done.returncode, verdicts[4]["status"], verdicts[4]["notes"]) == (0, "NO_CANDIDATE", [])
    assert (site.workspace("5_Loud") / "alone").exists()
    for verdict, words in zip(verdicts, ("link", "regular", "larger", "too many processes")):
        assert words in json.dumps(verdict)
    assert outside.read_text() == "untouched"
    assert (site.workspace("5_Loud").parent / "agent.log").stat().st_size < 65 * 2**20


def test_an_agent_cannot_fill_the_disk_and_one_that_others_fill_pauses_the_campaign(site):
    site.output.mkdir()
    on_a_small_disk = ["--mount", "sh", "-c", 'mount -t tmpfs -o size=96m none "$0" && exec "$@"', site.output]
    if subprocess.run(["unshare", *on_a_small_disk, "true"], capture_output=True).returncode != 0:
        pytest.skip("it needs to mount a small disk")
    site.add_operators(1)
    agent = f"""if [ $OPSMITH_ROUND = 1 ]; then yes > run.log
        elif mkdir once; then cat > prompt; {WAIT}; else exit 7; fi"""
    program, site.program = site.program, shutil.which("unshare")
    flags = site.run_flags("--ids", "1", "--rounds", "2", "--agent-command", agent)
    campaign = site.start(*on_a_small_disk, program, *flags)
    assert "over its disk limit" in next(line for line in campaign.stdout if "disk" in line)
    site.output = Path(f"/proc/{campaign.pid}/root{site.output}")
    site.await_agent("1_Leaky")
    workspace = site.workspace("1_Leaky")
    assert ("over its disk limit" in (workspace / "prompt").read_text(), (workspace / "run.log").exists()) == (
        True,
        False,
    )
    subprocess.run(
        ["fallocate", "-l", str(shutil.disk_usage(site.output).free - 2**22), site.output / "filler"], check=True
    )
    site.release("1_Leaky")
    assert any(re.search("paused: the disk of .* is full", line) for line in campaign.stdout)
    wait_until(lambda: site.statuses() == ["PENDING"])
    (site.output / "filler").unlink()
    said = campaign.stdout.read()
    assert (finish(campaign).returncode, "resumed" in said, "exited with status 7" in said) == (0, True, True), said


def test_a_worker_that_the_machine_kills_runs_again_and_one_that_kills_itself_has_crashed(site):
    def family_of(pid):
        children = [int(c) for file in Path(f"/proc/{pid}/task").glob("*/children") for c in file.read_text().split()]
        return [pid, *(member for child in children for member in family_of(child))]

    def kill_a_worker_that_has_the_candidate():
        assert judging.poll() is None
        with contextlib.suppress(OSError):  # Processes come and go.
            for pid in family_of(judging.pid):
                words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
                if words[2:3] == ["opsmith_worker.candidate"] and any(Path(words[3]).glob("results/*")):
                    os.kill(pid, signal.SIGKILL)
                    return True
        return False

    slowed = site.candidate(
        [("model_new_ascendc.py", "return result", "__import__('time').sleep(0.05); return result")]
    )
    judging = site.start("eval", site.add_operator("1_Leaky"), "--solution", slowed, "--backend", "emulator")
    wait_until(kill_a_worker_that_has_the_candidate)
    assert finish(judging).stdout.startswith("PASSED")
    suicide = site.candidate([("model_new_ascendc.py", "return result", "__import__('signal').raise_signal(9)")])
    assert site.judge(site.add_operator("1_Leaky"), suicide)["status"] == "CRASH"


def test_a_killed_agent_keeps_its_round_but_not_for_ever(site):
    site.add_operators(2)
    agent = "echo >> starts; [ $OPSMITH_OPERATOR = 1_Leaky -a $(wc -l < starts) = 2 ] || kill -9 $$"
    done = site.run("--ids", "1,2", "--jobs", "2", "--rounds", "1", "--agent-command", agent)
    assert [len((site.workspace(name) / "starts").read_text()) for name in site.results()] == [2, 4], done.stdout
    assert site.statuses() == ["NO_CANDIDATE", "INFRA_ERROR"]


def test_a_run_killed_as_its_first_attempt_starts_leaves_a_folder_that_status_reads(site):
    site.add_operators(3000)  # So many that their reports take a while to write.
    run = site.start(*site.run_flags("--ids", "all", "--npu-list", "0", "--agent-command", "sleep 1000"))
    assert any(": started" in line for line in run.stdout)
    run.kill()
    finish(run)
    status = site.status(site.output)
    assert (status["state"], status["summary"]["pending"]) == ("interrupted", 3000)


@slow
def test_kills_of_daemon_and_agents_provider_faults_and_a_dying_card_lose_nothing(host):
    dice = random.Random(7)
    finished, asked_again, killed = {}, [], set()

    def model(request):
        name = re.search(r"the operator (\w+)", request.user_text)[1]
        if name in finished:
            asked_again.append(name)
        if dice.random() < 0.25:
            return dice.choice([Reply("overloaded", status=529), Reply("cut short", stream_fault="cut")])
        if name not in killed:
            killed.add(name)
            return Reply(calls=[("Bash", {"command": "kill -9 $PPID"})])
        if "copied" not in json.dumps([message for message in request.body["messages"] if message["role"] == "user"]):
            return Reply(calls=[("Bash", {"command": f"{COPY_THE_EXAMPLE} && echo copied"})])
        return Reply("Done.")

    def note_what_is_finished():
        now = {name: row["verdict"] for name, row in host.results().items() if row["status"] == "PASSED"}
        assert finished.items() <= now.items()
        finished.update(now)

    host.add_operators(3)
    host.machine.set_card(5, dies_at=1)
    with serve(model) as url:
        flags = host.run_flags("--ids", "1-3", "--npu-list", "0,1", "--jobs", "2", *host.model_flags(url))
        daemon = host.serve()
        for moment in ("started", "the agent", "quarantined", "✅"):
            follower = host.start(*flags)
            assert any(moment in line for line in follower.stdout), moment
            daemon.kill()
            finish(daemon)
            note_what_is_finished()
            wait_until(lambda: host.status(host.output)["state"] != "running")
            daemon = host.serve("--on-demand")
        done = host.call(*flags)
    note_what_is_finished()
    assert (done.returncode, host.statuses(), asked_again) == (0, ["PASSED"] * 3, []), done.stdout
    assert len(list(host.output.glob(".opsmith/attempts/*"))) == 3
    assert all(host.trajectory(name)[-1]["content"] == "Done." for name in finished)
