"""Budgets, the watchdog, samples and optimisation rounds. Every model and CLI here is scripted."""

import itertools
import json
import threading

import pytest
from harness import COPY_THE_EXAMPLE, HANG, assert_well_formed, finish, is_hanging, wait_until
from messages_server import Reply, serve


def tireless(request):
    return Reply(calls=[("Bash", {"command": "true"})], tokens=(900, 100))


def report(site):
    return json.loads((site.output / "results.json").read_text())


def fake_claude(site, script):
    program = site.folder / "claude"
    program.write_text(f"#!/bin/bash\n{script}\n")
    program.chmod(0o755)
    return ["--claude-bin", program, "--base-url", "http://127.0.0.1:1"]  # It never asks a model.


@pytest.mark.parametrize(
    ("agent", "budget"),
    [
        ("claude", ["--attempt-turns", "3"]),
        ("anthropic", ["--attempt-tokens", "2.5k"]),
        ("anthropic", ["--attempt-cost", "0.005"]),
    ],
)
def test_an_attempts_budget_ends_that_attempt_alone(site, agent, budget):
    site.add_operators(2)
    with serve(tireless) as url:
        done = site.run("--ids", "1,2", *budget, "--price", "1,10", "--no-trace", *site.model_flags(url, agent))
    assert (done.returncode, site.statuses()) == (0, ["NO_CANDIDATE"] * 2)
    for row in site.results().values():
        assert (row["rounds"], row["spend"]["tokens"], row["spend"]["cost"]) == (1, 3000, 0.0057)
        assert "the attempt's budget of" in row["verdict"]["notes"][0]


def test_a_campaigns_budget_leaves_the_rest_pending_and_outlasts_the_process(site):
    site.add_operators(3)
    with serve(tireless) as url:
        flags = ["--ids", "1-3", "--attempt-turns", "3", *site.model_flags(url)]
        for _ in range(2):
            done = site.run(*flags, "--campaign-tokens", "5000")
            assert (done.returncode, site.statuses()) == (3, ["NO_CANDIDATE", "PENDING", "PENDING"])
            assert "Stopped early: the campaign's budget of 5000 tokens is spent" in done.stdout
            assert report(site)["summary"]["spend"]["tokens"] == 5000
        assert site.run(*flags).returncode == 0
    assert [(row["attempts"], row["spend"]["turns"]) for row in site.results().values()] == [(1, 3)] * 3


def test_an_attempt_that_times_out_is_paid_for_with_its_last_request(site):
    over = threading.Event()

    def model(request):
        over.wait(60 * request.turn)
        return tireless(request)

    site.add_operators(1)
    with serve(model) as url:
        site.run("--ids", "1", "--timeout", "3", *site.model_flags(url))
        over.set()
    spend = report(site)["summary"]["spend"]
    assert (site.statuses(), spend["turns"], spend["output_tokens"], spend["estimated"]) == (["TIMEOUT"], 1, 100, True)
    assert spend["input_tokens"] > 1400


def test_a_campaigns_time_ends_a_runaway_and_condemns_no_operator(site):
    site.add_operators(2)
    done = site.run("--ids", "1,2", "--campaign-timeout", "2", "--agent-command", HANG)
    assert (done.returncode, site.statuses()) == (3, ["PENDING"] * 2)
    assert "the campaign's 2 s are over" in done.stdout


def test_the_watchdog_ends_a_silent_agent_but_not_one_that_computes_or_waits_for_the_judge(site):
    site.add_operators(3)
    compile_for_long = "timeout 5 bash -c 'while :; do for i in {1..9000}; do :; done; sleep 0.02; done'"
    agent = f"""case $OPSMITH_OPERATOR in
        1_*) echo started; {HANG};;
        2_*) {compile_for_long};;
        3_*) {COPY_THE_EXAMPLE}; echo 'import time; time.sleep(3); 1/0' > model_new_ascendc.py; opsmith try;;
    esac; touch survived; rm -f model_new_ascendc.py"""
    done = site.run("--ids", "1-3", "--jobs", "3", "--rounds", "1", "--stall-timeout", "2", "--agent-command", agent)
    assert [(site.workspace(name) / "survived").exists() for name in site.results()] == [False, True, True]
    assert "1_Leaky: the agent was ended, because nothing had happened for 2 s" in done.stdout
    assert not is_hanging(site.workspace("1_Leaky"))


def test_claude_code_that_stalls_in_a_tool_is_resumed(site):
    def model(request):
        resumed = "nothing had happened for 4 s" in request.user_text
        return Reply("Done.") if resumed else Reply(calls=[("Bash", {"command": "sleep 3000"})])

    site.add_operators(1)
    with serve(model) as url:
        site.run("--ids", "1", "--rounds", "2", "--stall-timeout", "4", *site.model_flags(url, "claude"))
    row = site.results()["1_Leaky"]
    assert (row["spend"]["turns"], len(row["verdict"]["notes"])) == (2, 1)


def test_a_cli_that_stays_after_its_result_is_ended_and_its_work_counts(site):
    site.add_operators(1)
    done = site.run(
        "--ids", "1", *fake_claude(site, f"""{COPY_THE_EXAMPLE}; echo '{{"type": "result"}}'; sleep 3000""")
    )
    assert (site.statuses(), "stayed after its result" in done.stdout) == (["PASSED"], True)


@pytest.mark.parametrize(
    "complaint",
    [
        """echo '{"type":"result","subtype":"success","is_error":true,"result":"API Error: Rate limit reached"}'""",
        "echo 'API Error: Rate limit reached'",
        "echo 'Not logged in · Please run /login'; exit 1",
    ],
)
def test_a_cli_that_cannot_work_pauses_the_queue_and_uses_up_no_round(site, complaint):
    site.add_operators(2)
    (site.folder / "switch").mkdir()
    flags = fake_claude(site, f"echo >> starts; [ -e {site.folder}/switch/on ] || {{ {complaint}; }}")
    campaign = site.start(*site.run_flags("--ids", "1,2", "--rounds", "1", "--expose", "switch", *flags))
    wait_until(lambda: site.statuses() and report(site)["paused"])
    wait_until(lambda: len((site.workspace("1_Leaky") / "starts").read_text()) > 1)
    assert (site.statuses(), report(site)["paused"][:15]) == (["RUNNING", "PENDING"], "the agent says:")
    (site.folder / "switch/on").touch()
    assert finish(campaign).returncode == 0
    assert [(row["attempts"], row["rounds"]) for row in site.results().values()] == [(1, 1)] * 2


def test_samples_are_independent_resume_and_give_pass_at_k(site):
    solves = itertools.chain([False, False, True, False, True], itertools.repeat(False))
    fresh = f"[ ! -e mark ] && {COPY_THE_EXAMPLE}"

    def model(request):
        return (
            Reply("Done.")
            if request.turn
            else Reply(calls=[("Bash", {"command": fresh if next(solves) else "touch mark"})])
        )

    site.add_operators(2)
    with serve(model) as url:
        flags = ["--ids", "1,2", "--rounds", "1", *site.model_flags(url)]
        site.run(*flags, "--samples", "2")
        done = site.run(*flags, "--samples", "3")
    assert done.stdout.count(": started") == 2
    assert [[sample["status"] == "PASSED" for sample in row["samples"]] for row in site.results().values()] == [
        [False, True, True],
        [False] * 3,
    ]
    assert site.statuses() == ["PASSED", "NO_CANDIDATE"]
    summary = report(site)["summary"]
    assert (summary["pass_at_k"], summary["share_at_speedup"]) == (
        pytest.approx({"1": 1 / 3, "2": 0.5, "3": 0.5}),
        None,
    )
    assert "pass@1 33.3%, pass@3 50.0%" in done.stdout
    assert sorted(path.name for path in site.output.glob("agent_dataset/*/*")) == [
        "1_Leaky__sample3_aug00.json",
        "1_Leaky_aug00.json",
    ]


def launching(times):
    """With fixed times, the reference takes 10 us and each launch 4 us."""
    loop = f"for (int i = 0; i < {times}; ++i)"
    return f"{COPY_THE_EXAMPLE}; sed -i -E 's/(\\w+<<<)/{loop} \\1/' kernel/leaky_relu.cpp"


def optimise(host, commands, *flags):
    host.machine.set_card(4, fixed_times=True)
    prompts = []

    def model(request):
        last = request.body["messages"][-1]["content"][-1]
        if last["type"] == "tool_result":
            return Reply(f"Round {len(prompts)} is done.")
        prompts.append(last["text"])
        return Reply(calls=[("Bash", {"command": commands[len(prompts) - 1]})])

    host.add_operators(1)
    with serve(model) as url:
        done = host.run("--ids", "1", "--sandbox", "bwrap", *flags, *host.model_flags(url))
    assert host.statuses() == ["PASSED"], done.stdout + done.stderr
    return prompts


def test_optimisation_keeps_the_best_and_ends_at_the_target(host):
    commands = [launching(4), "rm -r kernel", f"cp -r ../best/* . && opsmith try; {launching(2)}"]
    prompts = optimise(host, commands, "--optimize-rounds", "5", "--target-speedup", "1.2x")
    assert len(prompts) == 3
    assert "case 6: yours 16.0 (spread 0%), reference 10.0, 0.62x" in prompts[1]
    assert "Your best version stands, at 0.6" in prompts[2]
    assert host.results()["1_Leaky"]["verdict"]["speedup"] == pytest.approx(1.25)
    assert "case 1: yours 16.0" in host.trajectory("1_Leaky")[-2]["content"]


def test_a_slower_version_displaces_nothing_and_stays_out_of_the_dataset(host):
    prompts = optimise(host, [launching(3), launching(4)], "--optimize-rounds", "1")
    assert len(prompts) == 2
    assert "i < 3" in (host.output / "1_Leaky/kernel/leaky_relu.cpp").read_text()
    shares = report(host)["summary"]["share_at_speedup"]
    assert {speedup: share["operators"] for speedup, share in shares.items()} == {"0.6": 1, "0.8": 1, "1": 0}
    assert_well_formed(host.trajectory("1_Leaky"))
    assert host.trajectory("1_Leaky")[-1]["content"] == "Round 1 is done."
