"""Optimisation by the estimate, and --start-from. Every model here is scripted.

The rules are in tests/daemon/attempt_policy_test.cpp.
"""

import json
import re
import shutil

import pytest
from harness import BUILD, WAIT, assert_well_formed, finish
from messages_server import Reply, serve

PACKS = BUILD / "lib/opsmith/skills/packs"
MODEL = "model_new_ascendc.py"
OPERATOR = """
import torch

class Model(torch.nn.Module):
    def forward(self, x):
        return {}

def get_input_groups():
    return [[torch.rand({}) - 0.5]]
"""
RELU = OPERATOR.format("x.relu()", 2**20)


def slow_example(site, skill="ascendc-cores", name="slow", to="mine"):
    """A skill's slow example has only the files that differ from its fast one."""
    for part in ("fast", name):
        shutil.copytree(PACKS / skill / part, site.folder / to, dirs_exist_ok=True)
    return site.folder / to


def files_in(folder):
    return {name: (folder / name).read_text() for name in (MODEL, "kernel/kernel.asc")}


def export(site, *flags):
    """Its rows, and what it printed."""
    folder = site.folder / "set"
    shutil.rmtree(folder, ignore_errors=True)
    done = site.call("export", site.output, "--include-scripted", "--to", folder, "--format", *flags)
    files = [*folder.glob("train.jsonl"), *folder.glob("*_data/*.json"), *folder.glob("flywheel/*.json")]
    return [json.loads(line) for file in files for line in file.read_text().splitlines()], done.stdout + done.stderr


def one_command_a_round(commands, prompts):
    def model(request):
        last = request.body["messages"][-1]["content"][-1]
        if last["type"] == "tool_result":
            return Reply(f"Round {len(prompts)} is done.")
        prompts.append(last["text"])
        return Reply(calls=[("Bash", {"command": commands[len(prompts) - 1]})])

    return model


@pytest.mark.parametrize(
    ("bottleneck", "skill", "slow", "formula"),
    [
        ("idle_cores", "ascendc-cores", "slow", "x.relu()"),
        ("small_tiles", "ascendc-copies", "slow-small", "x.relu()"),
        ("unaligned_copies", "ascendc-copies", "slow-unaligned", "x.relu()"),
        ("no_overlap", "ascendc-overlap", "slow", "sum(x**n / n for n in range(1, 9))"),
        ("scalar_loops", "ascendc-vectorize", "slow", "torch.nn.functional.leaky_relu(x, 0.25)"),
    ],
)
def test_a_skills_fast_example_gains_what_the_advice_expects_of_its_slow_one(site, bottleneck, skill, slow, formula):
    def estimate_of(candidate):
        done = site.call("profile", operator, "--solution", candidate, "--json", "--backend", "emulator")
        verdict = json.loads(done.stdout)
        assert (verdict["status"], verdict["hazards"]) == ("PASSED", []), verdict["message"]
        return verdict["estimate"]

    operator = site.add_operator("1_Example", OPERATOR.format(formula, "2047, 1283"))
    before, after = estimate_of(slow_example(site, skill, slow)), estimate_of(PACKS / skill / "fast")
    assert before["bottleneck"] == bottleneck, before["advice"]
    assert bottleneck != after["bottleneck"], after["advice"]
    assert after["microseconds"] < before["microseconds"] / 1.1
    expected = float(re.search(r"Expect about ([\d.]+) us", before["advice"][0])[1])
    gained = before["microseconds"] / after["microseconds"]
    assert gained ** (1 / 3) < before["microseconds"] / expected < gained**1.5, (
        after["microseconds"],
        before["advice"],
    )


def test_a_given_kernel_is_made_faster_and_harvested(site):
    def with_blocks(count):
        return f'cp -r ../best/* .; sed -i -E \'s/"relu", [0-9]+/"relu", {count}/\' {MODEL}'

    prompts = []
    commands = ["echo broken >> kernel/kernel.asc", f"{with_blocks(8)}; opsmith try", with_blocks(6)]
    site.add_operator("1_Relu", RELU)
    before = files_in(slow_example(site))
    with serve(one_command_a_round(commands, prompts)) as url:
        flags = ["--ids", 1, "--start-from", "mine", *site.model_flags(url)]
        done = site.run(*flags)
        assert (site.statuses(), len(prompts)) == (["PASSED"], 3), done.stdout + done.stderr
        assert "of which 1 finished earlier" in site.run(*flags).stdout
    for words in ("own implementation is in the workspace", "held back by idle cores", "`ascendc-cores`", "Advice: "):
        assert words in prompts[0]
    assert "- Round 1, not kept: it failed with COMPILE_ERROR. It changed kernel/kernel.asc (+1 -0" in prompts[2]
    assert re.search(r'- Round 2, kept: the estimate went from .*\n +\+ PROGRAM.launch\("relu", 8,', prompts[2])
    assert files_in(site.folder / "mine") == before
    assert '"relu", 8,' in (site.output / "1_Relu" / MODEL).read_text()
    messages = site.trajectory("1_Relu")
    assert_well_formed(messages)
    assert ("Estimate: " in messages[-2]["content"], messages[-1]["content"]) == (True, "Round 2 is done.")

    row = site.results()["1_Relu"]
    time, floor = (row["verdict"]["estimate"][key] for key in ("microseconds", "floor_microseconds"))
    assert (row["rounds"], row["given_kernel"], row["verdict"]["speedup"]) == (3, "changed", None)
    assert row["samples"][0]["estimate"] == {"microseconds": time, "floor_microseconds": floor}
    report = (site.output / "final_batch_report.md").read_text()
    assert "| ✅ | ✅ | - | - | - | 成功 |" in report
    for text in (report, site.call("status", site.output).stdout):
        assert f"estimate {time:.1f} us, floor {floor:.1f} us" in text
        assert "1 of the passes started from a given kernel; an agent improved 1" in text
    assert f"Estimates: {time / floor:.1f} times the floor" in done.stdout

    pairs, _ = export(site, "preference")  # Six blocks are too near to eight.
    assert [(pair["meta"]["reason"], '"relu", 1,' in pair["rejected"]) for pair in pairs] == [
        ("estimated_faster", True),
        ("passed", True),
    ]
    assert all('"relu", 8,' in answer for answer in (pairs[0]["chosen"], export(site, "ascendc")[0][0]["output"]))
    (sample,), _ = export(site, "trl", "--max-times-floor", time / floor + 0.1)
    assert (sample["meta"]["estimate_us"], sample["meta"]["floor_us"]) == (time, floor)
    manifest = json.loads((site.folder / "set/manifest.jsonl").read_text())
    assert (manifest["estimate"], manifest["given_kernel"]) == (row["samples"][0]["estimate"], "changed")
    assert "too far above the floor" in export(site, "trl", "--max-times-floor", time / floor - 0.1)[1]


def test_a_given_kernel_outlasts_its_agent_a_kill_and_a_cancellation_and_is_not_the_models(site):
    site.add_operator("1_Relu", RELU)
    given = files_in(slow_example(site, to="mine/relu"))
    waiting = Reply(calls=[("Bash", {"command": f"rm -r kernel; {WAIT}"})])
    with serve(lambda request: waiting) as url:
        flags = site.run_flags("--ids", 1, "--start-from", "mine", *site.model_flags(url))
        first = site.start(*flags)
        site.await_agent("1_Relu")
        first.kill()
        first.wait()
        (site.workspace("1_Relu") / "waiting").unlink()
        site.serve()
        second = site.start(*flags)
        site.await_agent("1_Relu")
        assert site.call("cancel", site.output).returncode == 0
        assert "the given kernel: " not in finish(second).stdout
    assert files_in(site.output / "1_Relu") == given
    status = site.status(site.output)
    assert [(row["status"], row["given_kernel"]) for row in status["operators"]] == [("PASSED", "kept")]
    assert status["summary"]["passed_as_given"] == 1
    assert "no agent wrote it" in (site.output / "1_Relu/verdict.json").read_text()
    assert list(site.output.glob("agent_dataset/*/*")) == []
    for flags in (["trl", "--verdict", "any", "--include-unfinished"], ["ascendc"], ["preference"]):
        rows, words = export(site, *flags)
        assert (rows, "of a given kernel that no agent improved" in words) == ([], True)


def test_a_model_without_tools_is_shown_the_given_kernel_and_the_skill(site):
    site.add_operator("1_Relu", RELU)
    kernel = slow_example(site) / "kernel/kernel.asc"
    right = kernel.read_text()
    kernel.write_text(right.replace("Relu(", "Abs("))
    answers = {"kernel/kernel.asc": right, MODEL: (PACKS / "ascendc-cores/fast" / MODEL).read_text()}
    replies = [Reply(f"{name}\n```\n{text}```") for name, text in answers.items()]
    with serve(lambda request: replies[request.turn]) as url:
        flags = ["--text-mode", "--rounds", 1, "--optimize-rounds", 1, *site.model_flags(url)]
        done = site.run("--ids", 1, "--start-from", "mine", *flags)
    assert files_in(site.output / "1_Relu") == answers, done.stdout
    repair, faster = (message["content"] for message in site.trajectory("1_Relu") if message["role"] == "user")
    assert ("INCORRECT_NUMERICAL" in repair, "Abs(result, in, length);" in repair) == (True, True)
    assert ("# Using every core" in faster, "description:" in faster, "{{" in faster) == (True, False, False)
    assert [row["input"].count("Abs(result") for row in export(site, "ascendc")[0]] == [0, 1]


def test_a_hosted_project_finds_the_given_kernel_in_its_workspace(site):
    site.add_operator("1_Relu", RELU)
    slow_example(site)
    (site.folder / ".claude").mkdir()
    (site.folder / ".claude/CLAUDE.md").write_text("Be brief.")
    prompts = []
    command = f'sed -i \'s/"relu", 1,/"relu", 8,/\' "$OPSMITH_WORKSPACE"/{MODEL}'
    with serve(one_command_a_round([command], prompts)) as url:
        done = site.run("--ids", 1, "--start-from", "mine", "--optimize-rounds", 1, *site.model_flags(url))
    assert '"relu", 8,' in (site.output / "1_Relu" / MODEL).read_text(), done.stdout
    assert all(words in prompts[0] for words in ("生成ascendC算子", "do not overwrite", "# Using every core"))


def test_each_operator_finds_its_given_kernel_or_the_doubt_is_named(site):
    def plan(folder, *more):
        done = site.run("--ids", "all", "--agent-command", "true", "--dry-run", "--start-from", folder, *more)
        return done.stdout + done.stderr

    for name, level in (("1_Relu", 1), ("2_Abs", 1), ("3_New", 1), ("1_Relu", 2)):
        site.add_operator(name, RELU, level)
    for name in ("1_Relu", "abs", "level2/1_Relu"):
        slow_example(site, to=f"all/{name}")
    said = plan("all", "--level", "1,2")
    assert re.findall(r"Would run (\S+), from \S+/all/(\S+)", said) == [
        ("1_Relu", "1_Relu"),
        ("2_Abs", "abs"),
        ("level2/1_Relu", "level2/1_Relu"),
    ]
    assert ("no candidate for 3_New" in said, "up to 3 rounds, by the estimate" in said) == (True, True)
    assert "none does not exist" in plan("none")
    assert "is not a folder" in plan(f"all/abs/{MODEL}")
    assert f"has no {MODEL}" in plan("home")
    assert "is one candidate, and this run has 3 operators" in plan("all/abs")
    assert "the result for 1_Relu would replace it" in plan("all", "--output", "all")
    shutil.rmtree(site.folder / "all/level2")
    assert "could be for level1/1_Relu or for level2/1_Relu" in plan("all", "--level", "1,2")
    slow_example(site, to="all/ABS")
    assert "could be for 2_Abs; name one of them" in plan("all")
    (site.folder / "linked").mkdir()
    (site.folder / "linked" / MODEL).touch()
    (site.folder / "linked/kernel").symlink_to(site.folder / "all/abs/kernel")
    assert "linked: the candidate cannot be read: kernel is a symbolic link" in plan("linked", "--ids", 1)
    assert not site.output.exists()
