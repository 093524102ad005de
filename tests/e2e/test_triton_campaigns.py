"""Campaigns with --language triton, with scripted models."""

import json
import re
import shlex
import sys

import pytest
from harness import BUILD, EXAMPLES, LEAKY_RELU, ROOT, assert_well_formed, needs_triton
from messages_server import Reply, serve
from scripted_model import reply_to

EXAMPLE = ROOT / "skills/packs/triton-kernel/example"
RIGHT = (EXAMPLE / "leaky_relu_generated.py").read_text()


@needs_triton
def test_the_old_scripts_flags_take_claude_code_from_failing_kernels_to_passed(site):
    site.benchmark = EXAMPLES / "benchmark"
    old_flags = ["--ids", "1,2", "--npu-list", "0", "--arch", "ascend910b3", "--claude-project-dir=/nowhere"]
    site.program = BUILD / "run_benchmark_triton.sh"
    with serve(reply_to) as url:
        done = site.call(*site.run_flags(*old_flags, "--strict", *site.model_flags(url, "claude"))[1:])
    assert done.returncode == 0, done.stdout + done.stderr
    site.program = BUILD / "opsmith"

    tried, resumed = site.trajectory("2_Silu"), site.trajectory("1_ScaledAdd")
    for messages in (tried, resumed):
        assert_well_formed(messages)
        assert "ascendc" not in json.dumps(messages).lower()
    assert "# Triton kernel developer" in tried[1]["content"]
    assert any("# A Triton kernel for Ascend" in message["content"] for message in tried)
    wrong, right = (message["content"] for message in tried if "(backend: emulator)" in message["content"])
    assert "COMPILE_ERROR" in wrong and "[triton-foreign-call]" in wrong and "The skill triton-errors" in wrong
    assert right.startswith("PASSED") and "Triton's interpreter" in right
    assert any(message["role"] == "user" and "[triton-out-of-bounds]" in message["content"] for message in resumed)

    folder = site.output / "1_ScaledAdd"
    assert {str(path.relative_to(folder)) for path in folder.rglob("*.*")} == {
        *("1_ScaledAdd_generated.py", "solution.json", "verdict.json", "summary.json", "report.md", "session.jsonl"),
        *("output/iter_0/generated_code.py", "output/iter_1/generated_code.py"),
    }
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["success"], summary["gen_iterations"], summary["perf_data"]["speedup_vs_torch"]) == (True, 2, None)
    assert "a Triton implementation of the operator 1_ScaledAdd" in (folder / "session.jsonl").read_text()
    assert "- arch: ascend910b3\n" in (site.output / "batch_report.md").read_text()

    site.call("export", site.output, "--include-scripted", "--format", "agent_dataset", "--to", "set")
    entries = [json.loads(line) for line in (site.folder / "set/manifest.jsonl").read_text().splitlines()]
    origins = [(each["language"], each["triton_interpreter"], each["soc"]) for each in entries if "language" in each]
    assert origins == [("triton", True, "Ascend910B3")] * 2
    done = site.call("export", site.output, "--include-scripted", "--format", "ascendc", "--to", "rows")
    assert "in Triton, and not AscendC" in done.stdout + done.stderr


@needs_triton
def test_text_mode_answers_with_one_file_whose_results_can_be_judged_again(site):
    requests = []

    def model(request):
        requests.append(request)
        code = RIGHT if request.turn else RIGHT.replace("x * slope", "x")
        return Reply(f"```python\n{code}```" if request.turn else f"model_new_ascendc.py\n```python\n{code}```")

    operator = site.add_operator("1_Leaky")
    with serve(model) as url:
        flags = ["--ids", 1, "--text-mode", *site.model_flags(url)]
        done = site.run(*flags, "--language", "triton", "--optimize-rounds", 2)
        assert "only a card can time a Triton kernel" in done.stderr
        assert "judged with --language triton, and this run has --language ascendc" in site.run(*flags).stderr
    assert (site.statuses(), len(requests)) == (["PASSED"], 2)
    assert RIGHT in requests[0].body["system"]
    assert (site.output / "1_Leaky/1_Leaky_generated.py").read_text() == RIGHT
    assert site.judge(operator, site.output / "1_Leaky/solution.json")["status"] == "PASSED"


@pytest.mark.parametrize(
    ("language", "other"), [pytest.param("triton", LEAKY_RELU, marks=needs_triton), ("ascendc", EXAMPLE)]
)
def test_a_kernel_in_the_other_language_does_not_count(site, language, other):
    site.add_operators(1)
    command = f"cp -r {shlex.quote(str(other))}/* .; opsmith try --language triton --case 9 2>said; true"
    site.run("--ids", 1, "--rounds", 1, "--language", language, "--expose", other, "--agent-command", command)
    verdict = json.loads((site.output / "1_Leaky/verdict.json").read_text())
    assert (verdict["status"], verdict["language"]) == ("NO_CANDIDATE", language), verdict["message"]
    assert f"and the task is in {language}" in verdict["message"]
    assert ("campaign's language is ascendc" in (site.workspace("1_Leaky") / "said").read_text()) == (other == EXAMPLE)
    done = site.run("--ids", 1, "--language", language, "--start-from", other, "--agent-command", "true")
    assert (done.returncode, f"is not in {language}; give --language" in done.stderr) == (1, True)


@needs_triton
def test_a_projects_verifier_gets_its_result_files_and_a_failed_attempt_keeps_the_kernel(site):
    scripts = site.folder / ".claude/skills/kernel-verifier/scripts"
    scripts.mkdir(parents=True)
    for file in (site.folder / ".claude/CLAUDE.md", scripts / "verify.py", scripts / "benchmark.py"):
        file.write_text("It would drive a card.")
    (site.folder / "leaky_triton_ascend_impl.py").write_text(RIGHT)
    (site.folder / "leaky_faster.py").write_text(RIGHT.replace("x * slope", "x"))
    work = """
        run() { python3 .claude/skills/kernel-verifier/scripts/"$@" --op_name leaky --timeout 900; echo "exit $?"; }
        run verify.py >said
        run verify.py --triton_impl_name faster --output faster.json >>said
        run benchmark.py --output perf.json >>said
        cp said *.json "$OPSMITH_WORKSPACE"
    """
    site.add_operators(1)
    with serve(lambda request: Reply("OK") if request.turn else Reply(calls=[("Bash", {"command": work})])) as url:
        done = site.run("--ids", 1, "--rounds", 1, "--language", "triton", *site.model_flags(url))
    assert site.statuses() == ["PASSED"], done.stdout + done.stderr
    workspace = site.workspace("1_Leaky")
    assert re.findall(r"exit (\d)", (workspace / "said").read_text()) == ["0", "1", "0"]
    right, wrong, speed = (
        json.loads((workspace / f"{n}.json").read_text()) for n in ("verify_result", "faster", "perf")
    )
    assert (right["passed_cases"], right["total_cases"], right["failures"]) == (6, 6, [])
    assert wrong["passed_cases"] < wrong["total_cases"] and wrong["failures"][0]["error_type"] == "INCORRECT_NUMERICAL"
    assert speed["speedup_vs_torch"] is None


@needs_triton
def test_the_copied_transcript_is_redacted(site):
    site.add_operators(1)
    line = json.dumps({"text": "sk-made-up-0123456789abcdef in /home/alice/notes"})
    command = (
        'cd "$HOME" && mkdir -p .claude/projects/p/s && cd .claude/projects/p && '
        f"echo {shlex.quote(line)} | tee s.jsonl s/agent.jsonl"
    )
    site.run("--ids", 1, "--rounds", 1, "--language", "triton", "--agent-command", command)
    for name in ("session.jsonl", "session_dir/agent.jsonl"):
        assert json.loads((site.output / "1_Leaky" / name).read_text()) == {"text": "[REDACTED] in /home/user/notes"}


def test_without_triton_no_agent_starts_and_the_verdict_has_the_command(site):
    environment = site.folder / "no triton"
    site.program = sys.executable
    assert site.call("-m", "venv", "--without-pip", "--system-site-packages", environment).returncode == 0
    site.program, site.environment["OPSMITH_PYTHON"] = BUILD / "opsmith", str(environment / "bin/python3")
    site.add_operators(1)
    site.run("--ids", 1, "--language", "triton", "--agent-command", "touch started")
    verdict = json.loads((site.output / "1_Leaky/verdict.json").read_text())
    assert (verdict["status"], (site.workspace("1_Leaky") / "started").exists()) == ("UNSUPPORTED", False)
    assert f"--target '{environment}/opsmith-triton' triton==" in verdict["message"]
