"""Campaigns on a real Slurm of two nodes, whose cards are emulated or stand-ins."""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

import pytest
from card_host import NEEDS_A_CARD, assert_timed
from harness import COPY_THE_EXAMPLE, LEAKY_RELU_OPERATOR, finish, slow, wait_until
from slurm import new_cluster

# A candidate that holds its card until the test lets it go.
HOLD = """
import os, time
open(os.path.dirname(__file__) + "/held", "w").close()
while not os.path.exists(os.path.dirname(__file__) + "/go"):
    time.sleep(0.05)
"""
SOLVE = ["--rounds", "1", "--agent-command", COPY_THE_EXAMPLE]
SOLVE_AND_HOLD = [*SOLVE[:-1], f"{COPY_THE_EXAMPLE}; echo '{HOLD}' >> model_new_ascendc.py"]
ON_SLURM = ["--cluster", "slurm"]


@pytest.fixture
def cluster(site):
    with new_cluster() as cluster:
        cluster.admit(site)
        yield cluster


def held_runs(site):
    return set(site.output.glob(".opsmith/scratch/*/worker-*/tree/held"))


def await_new_runs(site, seen, count=1):
    def have_come():
        with contextlib.suppress(FileNotFoundError):
            return len(held_runs(site) - seen) >= count

    wait_until(have_come)
    new = held_runs(site) - seen
    seen |= new
    return new


def signal_srun(run, number):
    """Stopping it is as if the network had parted opsmith from its worker."""
    for children in Path(f"/proc/{run.pid}/task").glob("*/children"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for child in children.read_text().split():
                if Path(f"/proc/{child}/comm").read_text() == "srun\n":
                    os.kill(int(child), number)


@slow
def test_a_stall_of_the_network_is_no_timeout_of_the_candidate(site, cluster):
    site.add_operators(1)
    site.environment["OPSMITH_CACHE"] = os.path.relpath(site.environment["OPSMITH_CACHE"], site.folder)
    run = site.start(*site.run_flags("--ids", "1", *ON_SLURM, "--eval-timeout", "10", *SOLVE_AND_HOLD))
    seen = set()
    (first,) = await_new_runs(site, seen)
    signal_srun(run, signal.SIGSTOP)
    (first.parent / "go").touch()
    time.sleep(11)
    signal_srun(run, signal.SIGCONT)
    wait_until(lambda: run.poll() is not None or held_runs(site) - seen)
    for second in held_runs(site):
        (second.parent / "go").touch()
    assert (finish(run).returncode, site.statuses()) == (0, ["PASSED"])


def test_a_job_is_cancelled_once_slurm_answers_again(site, cluster):
    site.add_operators(1)
    scancel = cluster.folder / "bin/scancel"
    fails_once = f"#!/bin/sh\nmkdir {cluster.folder}/tried && exit 1\ntouch {cluster.folder}/again"
    scancel.write_text(scancel.read_text().replace("#!/bin/sh", fails_once))
    site.serve()
    flags = site.run_flags("--ids", "1", *ON_SLURM, "--slurm-option=--begin=now+1hour", *SOLVE)
    assert site.call("submit", *flags[1:]).returncode == 0
    wait_until(lambda: cluster.jobs() == ["PENDING"])
    site.call("cancel")
    wait_until(lambda: (cluster.folder / "again").exists() and cluster.jobs() == [])


@slow
def test_a_run_outlasts_each_way_of_losing_its_worker(site, cluster):
    site.add_operators(1)
    run = site.start(*site.run_flags("--ids", "1", *ON_SLURM, "--cluster-patience", "10", *SOLVE_AND_HOLD))
    seen = set()

    def next_worker():
        await_new_runs(site, seen)
        (device,) = [device for device in site.status()["devices"] if device["holder"] == "1_Leaky"]
        return device

    dead = next_worker()["node"]
    cluster.order(f"kill {dead}")

    worker = next_worker()
    assert worker["node"] != dead
    cluster.order(f"start {dead}")
    with cluster.strangers_job("--partition=urgent", "--gres=npu:2", f"--nodelist={worker['node']}"):
        assert "JobState=PREEMPTED" in cluster.call("scontrol", "show", "job", worker["job"])

    worker = next_worker()
    cluster.call("scontrol", "update", f"JobId={worker['job']}", "EndTime=now+1")
    next_worker()
    assert "JobState=TIMEOUT" in cluster.call("scontrol", "show", "job", worker["job"])

    signal_srun(run, signal.SIGSTOP)

    (last,) = await_new_runs(site, seen)
    (last.parent / "go").touch()
    done = finish(run)
    assert done.returncode == 0, done.stdout + done.stderr
    row = site.results()["1_Leaky"]
    assert (row["status"], row["attempts"], row["verdict"]["backend"]) == ("PASSED", 1, "emulator")
    losses = re.findall(r"\[NPU \d+\] lost: (.*)", done.stdout)
    assert (len(losses), losses[-1]) == (4, "silent for 10 s"), done.stdout
    assert cluster.jobs() == []


def test_workers_follow_the_queue_and_no_job_outlives_its_campaign(site, cluster):
    site.add_operators(3)
    daemon = site.serve(*ON_SLURM, "--cluster-workers", "3", "--cluster-idle", "4", "--slurm-partition", "npu")
    seen = set()

    def submit():
        assert site.call("submit", *site.run_flags("--ids", "1-3", *SOLVE_AND_HOLD)[1:]).returncode == 0

    def await_two_runs_and_one_queued():
        runs = await_new_runs(site, seen, 2)
        wait_until(lambda: cluster.jobs() == ["PENDING", "RUNNING", "RUNNING"])
        return runs

    plan = site.run("--ids", "1", "--cluster-workers", "2", "--dry-run", *SOLVE).stdout
    assert "up to 2 from Slurm, with --gres=npu:1 --partition=npu" in plan
    with cluster.strangers_job("--gres=npu:2", "--nodelist=node1"):
        submit()
        await_two_runs_and_one_queued()
        shown = re.findall(r"NPU (\d+) \(emulator, on node2 as job \d+\): leased", site.call("devices").stdout)
        assert shown == ["1024", "1025"]
        daemon.kill()
        wait_until(lambda: cluster.jobs() == [])

        site.serve()
        first, _ = await_two_runs_and_one_queued()
        (first.parent / "go").touch()
        (third,) = await_new_runs(site, seen)
        assert len(site.status()["devices"]) == 2  # The same worker serves it.
        (third.parent / "go").touch()
        wait_until(lambda: cluster.jobs() == ["RUNNING"])
        assert len(site.status()["devices"]) == 1

        assert site.call("cancel", "1").returncode == 0
        wait_until(lambda: cluster.jobs() == [] and site.status()["devices"] == [])
    assert sorted(site.statuses()) == ["CANCELLED", "PASSED", "PASSED"]


def test_a_campaign_that_gets_no_worker_says_why_and_pays_no_agent(site, cluster):
    site.add_operators(1)
    done = site.run("--ids", "1", *ON_SLURM, "--slurm-partition", "absent", *SOLVE)
    assert (done.returncode, "Slurm gives no worker" in done.stderr) == (1, True)
    assert "invalid partition specified: absent" in done.stderr

    run = site.start(*site.run_flags("--ids", "1", *ON_SLURM, "--slurm-option=--begin=now+1hour", *SOLVE))
    wait_until(lambda: cluster.jobs() == ["PENDING"])
    assert site.status()["campaigns"][0]["waits_because"] == "Slurm has given it no worker yet"
    run.send_signal(signal.SIGINT)
    assert (finish(run).returncode, cluster.jobs()) == (130, [])
    assert not site.workspace("1_Leaky").exists()

    for flags, complaint in (
        (["--slurm-account", "a"], "--slurm-account needs --cluster slurm"),
        (["--cluster", "pbs"], "choose from slurm"),
        ([*ON_SLURM, "--npu", "0"], "drop --npu"),
        ([*ON_SLURM, "--device-mode", "pin"], "use lease"),
        ([*ON_SLURM, "--slurm-gres", "npu:2"], "without a count"),
        ([*ON_SLURM, "--slurm-option=--out=log"], "must choose that itself"),
        ([*ON_SLURM, "--slurm-option", "hostname"], "one long option"),
        ([*ON_SLURM, "--backend", "cann"], "--soc Ascend910B3"),
    ):
        done = site.run("--ids", "1", *SOLVE, *flags)
        assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr


def test_the_reference_and_the_timing_run_on_the_card_that_slurm_gave(host):
    host.add_operator("1_Vendor", LEAKY_RELU_OPERATOR.replace("torch.nn.functional.leaky_relu", NEEDS_A_CARD))
    with new_cluster(CARD_FILES=f"{host.machine.dev}/davinci[4-5]") as cluster:
        cluster.admit(host)
        with cluster.strangers_job("--gres=npu:1", "--nodelist=node1"):
            flags = [*ON_SLURM, "--cluster-workers", "1", "--slurm-option=--exclude=node2", "--soc", "Ascend910B3"]
            done = host.run("--ids", "1", *flags, *SOLVE)
    assert done.returncode == 0, done.stdout + done.stderr
    assert_timed(host.results()["1_Vendor"]["verdict"])
    assert (host.machine.opens(4), host.machine.opens(5) > 0) == (0, True)
