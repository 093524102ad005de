"""Budgets, the watchdog, samples and optimisation rounds. Every model and CLI here is scripted.

The rules are in tests/daemon/attempt_policy_test.cpp. These runs show that the policy's actions are performed.
"""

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
    ("agent", "budget"), [("claude", ["--attempt-tokens", "2.5k"]), ("anthropic", ["--attempt-cost", "0.005"])]
)
def test_an_attempts_budget_ends_it(site, agent, budget):
    site.add_operators(1)
    with serve(tireless) as url:
        done = site.run("--ids", "1", *budget, "--price", "1,10", "--no-trace", *site.model_flags(url, agent))
    assert (done.returncode, site.statuses()) == (0, ["NO_CANDIDATE"])
    row = site.results()["1_Leaky"]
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
        assert "stopped: the campaign's budget of 5000 tokens is spent" in site.call("status", site.output).stdout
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
    for seconds in (2, 8, 32, 128):  # On a busy machine, the time may be over before the agent has started.
        done = site.run("--ids", "1,2", "--campaign-timeout", seconds, "--agent-command", HANG)
        if (site.workspace("1_Leaky") / "hanging").exists():
            break
    assert (done.returncode, site.statuses()) == (3, ["PENDING"] * 2)
    assert f"1_Leaky: the agent was ended: the campaign's {seconds} s are over" in done.stdout
    assert not is_hanging(site.workspace("1_Leaky"))


def test_the_watchdog_ends_a_silent_agent_but_not_one_that_computes(site):
    site.add_operators(2)
    compile_for_long = "timeout 4 bash -c 'while :; do for i in {1..9000}; do :; done; sleep 0.02; done'"
    agent = f"case $OPSMITH_OPERATOR in 1_*) echo started; {HANG};; 2_*) {compile_for_long};; esac; touch survived"
    done = site.run("--ids", "1,2", "--jobs", "2", "--rounds", "1", "--stall-timeout", "2", "--agent-command", agent)
    assert [(site.workspace(name) / "survived").exists() for name in site.results()] == [False, True]
    assert "1_Leaky: the agent was ended, because nothing had happened for 2 s" in done.stdout
    assert ((site.workspace("1_Leaky") / "hanging").exists(), is_hanging(site.workspace("1_Leaky"))) == (True, False)


def test_a_slow_try_is_no_stall_and_its_pass_survives_a_later_edit(site):
    site.add_operators(1)
    slow_down = "echo 'import time; time.sleep(3)' >> model_new_ascendc.py"
    agent = f"{COPY_THE_EXAMPLE}; {slow_down}; opsmith try; rm -r model_new_ascendc.py kernel"
    site.run("--ids", "1", "--rounds", "1", "--stall-timeout", "2", "--agent-command", agent)
    assert "and then changed for the worse" in site.results()["1_Leaky"]["verdict"]["notes"][-1]
    assert (site.output / "1_Leaky/kernel/leaky_relu.cpp").exists()


def test_claude_code_that_stalls_in_a_tool_is_resumed(site):
    def model(request):
        resumed = request.turn > 0 and "nothing had happened for 4 s" in request.user_text
        return Reply("Done.") if resumed else Reply(calls=[("Bash", {"command": "sleep 3000"})])

    site.add_operators(1)
    with serve(model) as url:
        site.run("--ids", "1", "--rounds", "2", "--stall-timeout", "4", *site.model_flags(url, "claude"))
    row = site.results()["1_Leaky"]
    assert (row["spend"]["turns"], len(row["verdict"]["notes"])) == (2, 1)


def test_a_cli_that_stays_after_its_result_is_ended(site):
    site.add_operators(1)
    done = site.run("--ids", "1", "--rounds", "1", *fake_claude(site, """echo '{"type": "result"}'; sleep 3000"""))
    assert (site.statuses(), "stayed after its result" in done.stdout) == (["NO_CANDIDATE"], True)


def test_a_cli_that_cannot_work_pauses_the_queue_and_uses_up_no_round(site):
    complaint = "echo 'Not logged in · Please run /login'; exit 1"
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


def test_optimisation_keeps_the_best_and_what_follows_it_stays_out_of_the_dataset(host):
    commands = [launching(4), f"rm -r kernel; cp -r ../best/* . && opsmith try; {launching(3)}", "rm -r kernel"]
    prompts = []

    def model(request):
        last = request.body["messages"][-1]["content"][-1]
        if last["type"] == "tool_result":
            return Reply(f"Round {len(prompts)} is done.")
        prompts.append(last["text"])
        return Reply(calls=[("Bash", {"command": commands[len(prompts) - 1]})])

    host.machine.set_card(4, fixed_times=True)
    host.add_operators(1)
    with serve(model) as url:
        flags = ["--optimize-rounds", "2", "--target-speedup", "1.2x", *host.model_flags(url)]
        done = host.run("--ids", "1", "--sandbox", "bwrap", *flags)
    assert (host.statuses(), len(prompts)) == (["PASSED"], 3), done.stdout + done.stderr
    assert "case 6: yours 16.0 (spread 0%), reference 10.0, 0.62x" in prompts[1]
    assert "The target is 1.2x" in prompts[1]
    # The pipes' figures are the virtual card's made-up ones, and the blocks are the kernel's own.
    for words in ("Profile: bound by mte2", "it runs on 8 of 40 cores", "`ascendc-cores`"):
        assert words in prompts[1]
    assert "- Round 2, kept: the speed-up went from 0.62x to 0.83x" in prompts[2]
    case = host.results()["1_Leaky"]["verdict"]["timing"]["cases"][-1]
    assert case["pipes"] == pytest.approx({"vector": 0.2, "scalar": 0.1, "mte2": 0.9, "mte3": 0.4})
    profile = host.call(
        "profile", host.benchmark / "level1/1_Leaky.py", "--solution", host.output / "1_Leaky", "--case", 2
    )
    assert "case 2: 12.0 us, reference 10.0 us, 8 cores\n    aiv_vec_ratio 0.20, " in profile.stdout, profile.stderr
    assert "Advice:\n  case 2: it runs on 8 of 40 cores" in profile.stdout
    assert "i < 3" in (host.output / "1_Leaky/kernel/leaky_relu.cpp").read_text()
    shares = report(host)["summary"]["share_at_speedup"]
    assert {speedup: share["operators"] for speedup, share in shares.items()} == {"0.6": 1, "0.8": 1, "1": 0}
    messages = host.trajectory("1_Leaky")
    assert_well_formed(messages)
    assert ("case 1: yours 16.0" in messages[-2]["content"], messages[-1]["content"]) == (True, "Round 2 is done.")
