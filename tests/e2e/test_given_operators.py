"""`opsmith run` on operators' files and folders, with no benchmark or level."""

import json
import shutil

import pytest
from harness import COPY_THE_EXAMPLE, LEAKY_RELU_OPERATOR
from messages_server import Reply, serve


@pytest.fixture
def work(site):
    """A working directory with operators of each kind, among other things."""
    site.benchmark = site.folder / "bench"
    site.add_operators(2)
    site.add_operator("1_Leaky", level=2)
    shutil.move(site.add_definition("soft"), site.folder)
    for name in ("my_op.py", "ops/b.py", "ops/a.py", "ops/7_C.py", "other/a.py"):
        (site.folder / name).parent.mkdir(exist_ok=True)
        (site.folder / name).write_text(LEAKY_RELU_OPERATOR)
    for name in ("ops/helper.py", "ops/a.json", "my_op_key.txt", "model_new_ascendc.py", "empty/notes.txt"):
        (site.folder / name).parent.mkdir(exist_ok=True)
        (site.folder / name).write_text("")
    (site.benchmark / "level1/1_Leaky_all_case.json").write_text("")
    (site.folder / "alias.py").symlink_to("my_op.py")
    return site


@pytest.mark.parametrize(
    ("words", "planned"),
    [
        ("./my_op.py ../{}/my_op.py alias.py", "my_op alias"),
        ("ops/ ops/a.json", "7_C a b"),
        ("soft/definition.json soft bench/level1/2_Leaky.py", "soft 2_Leaky"),
        ("bench/level1/1_Leaky.py bench/level1/1_Leaky_all_case.json", "1_Leaky"),
        ("bench/level1 bench", "1_Leaky 2_Leaky level2/1_Leaky"),
    ],
)
def test_each_kind_of_path_is_planned(work, words, planned):
    words = words.format(work.folder.name).split()
    done = work.call("run", "--output", "out", *words, "--dry-run", "--agent-command", "true", "--python", "none")
    assert [line.split()[2] for line in done.stdout.splitlines() if line.startswith("Would run")] == planned.split()
    assert not (work.folder / "out").exists()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("", "opsmith run my_op.py --output out"),
        ("my_opp.py", "my_opp.py does not exist"),
        ("my_op_key.txt", "is not an operator"),
        ("empty", "empty has no operator"),
        ("model_new_ascendc.py", "opsmith eval"),
        ("ops other", "would both have their results in a"),
        ("my_op.py --level 1", "--level chooses among a benchmark's operators"),
        ("my_op.py --benchmark-dir bench", "--benchmark-dir chooses among"),
        ("--benchmark-dir bench --level 1 --ids 1 2", "'2' is one word too many after --ids"),
        ("soft --output .", "would replace the operator's own folder"),
    ],
)
def test_a_mistake_is_named(work, words, said):
    done = work.call("run", "--output", "out", "--agent-command", "true", *words.split())
    assert (done.returncode, (work.folder / "out").exists()) == (1, False)
    assert said in done.stderr


def test_a_file_passes_resumes_in_the_daemon_beside_another_and_is_exported(work):
    work.output = work.folder / "my_op_out"
    # A definition in the working directory has no folder of its own.
    for name in ("definition.json", "workload.jsonl"):
        shutil.copy(work.folder / "soft" / name, work.folder)
    look = f"find . -type f | sort; cat {work.folder}/ops/b.py {work.folder}/workload.jsonl 2>/dev/null | grep -c ."

    add_a_gbk_comment = r"printf '// \xd7\xa2\xca\xcd\n' >> kernel/leaky_relu.cpp"

    def model(request):
        command = f"{look}; {COPY_THE_EXAMPLE}; {add_a_gbk_comment}"
        return Reply(calls=[("Bash", {"command": command})]) if request.turn == 0 else Reply("OK")

    def seen(name):
        messages = json.loads((work.output / f"agent_dataset/level_0/{name}_aug00.json").read_text())["messages"]
        return next(message["content"] for message in messages if message["role"] == "tool").split()

    with serve(model) as url:
        flags = ["--output", "my_op_out", *work.model_flags(url)]
        done = work.call("run", "my_op.py", *flags)
        assert "1 of 1 passed" in done.stdout, done.stdout + done.stderr
        work.serve()
        done = work.call("run", "definition.json", "my_op.py", *flags)
    assert "Operators: 2, of which 1 finished earlier" in done.stdout, done.stdout + done.stderr
    other = work.folder.name
    assert [(name, row["id"], row["status"]) for name, row in work.results().items()] == [
        ("my_op", 1, "PASSED"),
        (other, 2, "PASSED"),
    ]
    assert (work.output / "my_op/kernel/leaky_relu.cpp").read_bytes().endswith("// 注释\n".encode("gbk"))
    assert seen("my_op") == ["./my_op.py", "0"]
    assert seen(other) == ["./definition.json", f"./{other}.py", "./workload.jsonl", "0"]
    assert "| my_op |" in (work.output / "final_batch_report.md").read_text().replace("\\", "")
    assert work.call("export", "my_op_out", "--include-scripted", "--format", "ascendc", "--to", "set").returncode == 0
    assert any("leaky_relu" in path.read_text() for path in (work.folder / "set").rglob("*.json*"))
