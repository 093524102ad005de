import contextlib
import copy
import json
import shutil
import sqlite3
import types

import pytest
from conftest import new_site
from earlier_work import SECRET, run_claude_code, write_proxy_database
from harness import COPY_THE_EXAMPLE, KEY, LEAKY_RELU, assert_well_formed
from messages_server import Reply, serve

pytestmark = pytest.mark.xdist_group("export")

TRAJECTORY_FORMATS = ["agent_dataset", "shards", "cleaned", "sharegpt", "swift", "trl", "atif"]
THREADS = ["", "__part2", "__sub1_general-purpose", "__sub2_general-purpose"]


@pytest.fixture(scope="module")
def earlier():
    """A session of the real Claude Code, and its import."""
    with new_site() as site:
        write_proxy_database(site.folder / "1_Leaky.db", run_claude_code(site.folder))
        done = site.call("import", ".claude/projects", "--output", site.output)
        assert (done.returncode, done.stderr) == (0, "")
        yield types.SimpleNamespace(
            output=site.output,
            database=site.folder / "1_Leaky.db",
            transcript=next(site.folder.glob(".claude/projects/*/*.jsonl")),
        )


@pytest.fixture(scope="module")
def campaign():
    """A try that fails, a round that fails, and a pass."""
    script = [
        Reply(
            thinking="Copy.",
            calls=[("Bash", {"command": f"{COPY_THE_EXAMPLE}; echo tried >kernel/tiles.h; opsmith try"})],
        ),
        Reply(calls=[("Bash", {"command": "echo left >kernel/tiles.h"})]),
        Reply("Done."),
        Reply(calls=[("Bash", {"command": COPY_THE_EXAMPLE})]),
        Reply("Done now."),
    ]
    with new_site() as site, serve(lambda request: script[request.turn]) as url:
        site.add_operators(1)
        done = site.run("--ids", "1", *site.model_flags(url))
        assert site.statuses() == ["PASSED"], done.stdout
        yield site


def export(site, *arguments, to="set"):
    done = site.call("export", *arguments, "--to", to)
    assert done.returncode == 0, done.stderr
    site.said = done.stdout
    return site.folder / to


def refusal(site, *arguments):
    done = site.call(*arguments)
    assert done.returncode == 1
    return done.stderr


def rows_of(*paths):
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def messages_of(folder, name):
    return json.loads((folder / f"level_1/1_Leaky{name}.json").read_text())["messages"]


def replies_in(messages):
    return [message["content"] for message in messages if message["role"] == "assistant"]


@pytest.mark.parametrize("source", ["transcript", "database"])
def test_an_imported_session_gives_valid_segments_and_sub_agents(site, earlier, source):
    for news in ("Imported 1 session\n", "Imported 0 sessions; 1 there already\n"):
        assert site.call("import", getattr(earlier, source), "--output", "in").stdout.endswith(news)
    assert "1 UNJUDGED (--verdict)" in refusal(site, "export", "in", "--format", "trl", "--to", "none")
    folder = export(site, "in", "--format", "agent_dataset", "--verdict", "unjudged")

    assert {path.name for path in folder.glob("level_1/*")} == {f"1_Leaky{name}_aug00.json" for name in THREADS}
    main, later, *sub_agents = samples = [messages_of(folder, f"{name}_aug00") for name in THREADS]
    for messages in samples:
        assert_well_formed(messages)
        assert "Claude Agent SDK" in messages[0]["content"]
    assert replies_in(main)[0] == "<think>\nFirst thought, on <tool_call>.\n</think>\n\nLooking."
    assert replies_in(main)[-1] in ("All is well.", "<summary>All is well.</summary>")
    assert replies_in(later) == [
        "More.",
        "<think>\nThird thought.\n</think>",
        "<think>\nLast thought.\n</think>\n\nFinished.",
    ]
    assert sorted(replies_in(messages)[-1] for messages in sub_agents) == ["Left is done.", "Right is done."]
    assert "slow [REDACTED] /home/user/x" in [message["content"] for message in main]
    assert not any(word.encode() in text for text in tree(folder).values() for word in (SECRET, "/home/al"))

    entry = rows_of(folder / "manifest.jsonl")[0]
    assert [entry[key] for key in ("operator", "level", "benchmark", "model")] == ["1_Leaky", 1, "bench", "older-model"]
    tools = {row["id"]: row["tools"] for row in rows_of(folder / "tools.jsonl")}[entry["tools"]]
    assert {"Agent", "Bash", "Read"} <= {tool["function"]["name"] for tool in tools}
    assert site.call("check", folder).stdout.startswith("4 samples: 4 passed")


def test_an_older_transcript_that_was_cut_off_and_gone_back_in(site):
    def row(uuid, parent, role, content, **more):
        message = {"role": role, "content": content, "id": uuid, "model": "m", **more}
        return json.dumps({"type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "message": message})

    lines = [
        row("1", None, "user", "Write it. \ud83d"),
        row("2", "1", "assistant", "First."),
        row("3", "2", "user", "A mistake."),
        row("4", "3", "assistant", "Taken back."),
        row("5", "2", "user", "Again."),
        row("6", "5", "assistant", "No response requested.", model="<synthetic>"),
        row("7", "6", "user", "Go on."),
        row("8", "7", "assistant", "Second."),
        '{"type": "user", "mess',
    ]
    (site.folder / "7_Abs_success_20260613_080000.jsonl").write_text("\n".join(lines))
    done = site.call("import", "7_Abs_success_20260613_080000.jsonl", "--output", "in")
    assert (done.returncode, ".jsonl:9 is left out" in done.stderr) == (0, True)
    folder = export(site, "in", "--format", "agent_dataset", "--verdict", "any", "--system", "S")
    messages = json.loads((folder / "unsorted/undated/7_Abs_aug00.json").read_text())["messages"]
    assert [m["content"] for m in messages] == ["S", "Write it.", "First.", "Again.\nGo on.", "Second."]
    assert "neither a transcript" in refusal(site, "import", folder / "manifest.jsonl", "--output", "in")


@pytest.mark.parametrize(
    "time", ["2026-06-13T23:00:00.500Z", "2026-06-14T07:00:00.5+08:00", "2026-06-13 19:30:00.500123-0330"]
)
def test_a_transcripts_times_are_read_in_their_zone(site, time):
    rows = [
        {"type": role, "uuid": role, "sessionId": "s", "timestamp": time, "message": {"content": "Hi.", "model": "m"}}
        for role in ("user", "assistant")
    ]
    (site.folder / "s.jsonl").write_text("\n".join(map(json.dumps, rows)))
    site.call("import", "s.jsonl", "--output", "in")
    folder = export(site, "in", "--format", "shards", "--verdict", "any")
    assert rows_of(folder / "manifest.jsonl")[0]["started_ms"] == 1781391600500


@pytest.mark.parametrize(
    "change, status, words",
    [
        ("UPDATE requests SET session_id = ''", 0, "9 turns\nImported 1 session"),
        ("UPDATE requests SET session_id = NULL", 0, "9 turns\nImported 1 session"),
        ("UPDATE requests SET status = 'pending'", 0, "has no reply to an agent"),
        ("ALTER TABLE requests RENAME status_code TO code", 1, "no such column: status_code"),
    ],
)
def test_no_database_of_the_proxys_is_passed_over_in_silence(site, earlier, change, status, words):
    with contextlib.closing(sqlite3.connect(shutil.copy(earlier.database, site.folder / "a.db"))) as database, database:
        database.execute(change)
    done = site.call("import", "a.db", "--output", "in")
    assert (done.returncode, (done.stdout + done.stderr).count(words)) == (status, 1)


def test_neither_an_import_nor_a_report_spoils_what_is_there(site, earlier):
    folder = export(site, earlier.output, "--format", "trl", "--verdict", "any")
    shutil.copytree(earlier.transcript.parent, site.folder / "traces")
    before = tree(folder), tree(site.folder / "traces")
    for output, words in [("set", "is an export"), ("set/train.jsonl", "is a file"), ("traces/", "is also a source")]:
        assert words in refusal(site, "import", "traces", "--output", output)
    for checked in ("set", "set/train.jsonl"):
        assert "one of the files to check" in refusal(site, "check", checked, "-o", "set/train.jsonl")
    assert (tree(folder), tree(site.folder / "traces")) == before


@pytest.mark.parametrize("name", TRAJECTORY_FORMATS)
def test_the_same_input_gives_the_same_bytes_and_a_second_copy_adds_nothing(site, earlier, campaign, name):
    flags = ["--format", name, "--verdict", "any", "--include-scripted"]
    first = tree(export(site, earlier.output, campaign.output, *flags))
    assert site.said.startswith("Wrote 5 samples")
    shutil.copytree(earlier.output, site.folder / "copy")
    assert tree(export(site, earlier.output, campaign.output, "copy", *flags)) == first
    assert "4 a duplicate" in site.said


def test_many_runs_are_all_written_in_order(site):
    names = [f"{number}_Op" for number in range(10, 37)]
    for name in names:
        rows = [
            {"type": role, "uuid": role, "sessionId": name, "message": {"content": name, "model": "m"}}
            for role in ("user", "assistant")
        ]
        (site.folder / f"{name}_success_20260613_080000.jsonl").write_text("\n".join(map(json.dumps, rows)))
    site.call("import", *site.folder.glob("*.jsonl"), "--output", "in")
    folder = export(site, "in", "--format", "trl", "--verdict", "any")
    assert [row["messages"][-1]["content"] for row in rows_of(folder / "train.jsonl")] == names


def test_the_trainers_formats_keep_reasoning_and_pair_results_with_calls(site, earlier):
    def exported(name):
        return export(site, earlier.output, "--format", name, "--verdict", "any", to=name)

    talk = rows_of(exported("sharegpt") / "train.jsonl")[0]["conversations"]
    assert {entry["from"] for entry in talk[::2]} == {"human", "observation"}
    assert {entry["from"] for entry in talk[1::2]} == {"gpt", "function_call"}
    thought, calls = talk[1]["value"].split("<tool_call>")
    assert ("First thought" in thought, thought.endswith("Looking.\n")) == (True, True)
    assert [call["name"] for call in json.loads(calls[: -len("</tool_call>")])] == ["Bash", "Read"]
    assert talk[2]["value"].startswith("slow ")

    later = rows_of(exported("swift") / "train.jsonl")[1]["messages"]
    assert [(m["role"], m["loss"]) for m in later[2:6]] == [
        ("assistant", False),  # The first part has it.
        ("tool_call", False),
        ("tool_response", False),
        ("assistant", True),
    ]
    call = rows_of(exported("trl") / "train.jsonl")[1]["messages"][2]["tool_calls"][0]
    assert call["function"]["arguments"] == {"command": "echo '</tool_call>' 算子", "timeout": 9000}
    step = json.loads((exported("atif") / "level_1/1_Leaky_aug00.json").read_text())["steps"][2]
    assert (step["message"], step["reasoning_content"]) == ("Looking.", "First thought, on <tool_call>.")
    assert len(step["observation"]["results"]) == len(step["tool_calls"]) == 2


def test_variants_are_numbered_and_shards_merge_back_into_the_same_files(site, earlier):
    flags = ["--verdict", "any", "--augment", "2"]
    direct = export(site, earlier.output, "--format", "agent_dataset", *flags, to="direct")
    prompts = {messages_of(direct, f"_aug0{number}")[1]["content"] for number in range(3)}
    assert (len(prompts), sum("npu=3，" in prompt for prompt in prompts)) == (3, 1)
    assert len(list(direct.glob("level_1/*"))) == 12

    shards = export(site, earlier.output, "--format", "shards", *flags, to="shards")
    assert site.call("check", shards / "train-00000.jsonl.zst").stdout.startswith("12 samples: 12 passed")
    merged = export(site, shards, direct, "--format", "agent_dataset")
    assert tree(merged / "level_1") == tree(direct / "level_1")
    assert tree(merged)["tools.jsonl"] == tree(direct)["tools.jsonl"]
    dated = export(site, earlier.output, "--format", "agent_dataset", "--collection", "CANN", "--verdict", "any")
    assert len(list(dated.glob("CANN/20??????/1_Leaky*_aug00.json"))) == 4
    assert not (dated / "level_1").exists()


def test_filters_say_what_they_leave_out_and_emulated_passes_are_marked(site, campaign):
    start = ["export", campaign.output, "--format", "agent_dataset", "--to", "set"]
    assert "1 of a scripted model" in refusal(site, *start)
    for flags, reason in [
        (["--verdict", "failed"], "PASSED (--verdict)"),
        (["--backend", "cann"], "another backend"),
        (["--min-speedup", "0.8"], "not timed"),
        (["--model", "glm-*"], "another model"),
        (["--max-tokens", "10"], "too long"),
        (["--min-messages", "99"], "too short"),
        (["--exclude-benchmark", campaign.benchmark.name], "excluded benchmark"),
        (["--exclude-benchmark", site.add_definition("leaky").parents[1]], "excluded benchmark"),
        (["--split", "10"], "such as 0.1 or 10%"),
        (["--docs", "."], "does not go with"),
    ]:
        assert reason in refusal(site, *start, "--include-scripted", *flags)
        assert not (site.folder / "set").exists()

    folder = export(site, campaign.output, "--format", "agent_dataset", "--include-scripted", "--model", "SCRIPT*")
    assert messages_of(folder, "_aug00") == campaign.trajectory("1_Leaky")
    (entry,) = rows_of(folder / "manifest.jsonl")
    assert (entry["status"], entry["emulator_only"], entry["usage"]["output_tokens"]) == ("PASSED", True, 5)
    assert entry["sandbox"] == campaign.results()["1_Leaky"]["verdict"]["sandbox"]

    (folder / "notes.txt").write_text("mine")
    before = tree(folder)
    assert "holds notes.txt" in refusal(site, *start, "--include-scripted")
    assert tree(folder) == before


def test_cleaned_has_the_old_pipelines_folders_and_reports(site, earlier, campaign):
    folder = export(site, campaign.output, earlier.output, "--format", "cleaned", "--include-scripted")
    assert [path.name for path in folder.glob("pass/*")] == ["1_Leaky.raw.json"]
    assert {path.name for path in folder.glob("fail/*")} == {f"1_Leaky__run2{name}.raw.json" for name in THREADS}
    evaluated = json.loads((folder / "eval_report.json").read_text())["ops"]
    assert {name: op["status"] for name, op in evaluated.items()} == {"1_Leaky": "PASS", "1_Leaky__run2": "NO_TEST"}
    summary = json.loads((folder / "check_report.json").read_text())["summary"]
    again = json.loads(site.call("check", folder, "--eval-report", folder / "eval_report.json", "--json").stdout)
    assert (summary["pass"], summary["fail"]) == (again["summary"]["pass"], again["summary"]["fail"]) == (1, 4)


def test_the_ascendc_dataset_has_the_verified_kernel_and_each_failure_with_its_fix(site, campaign):
    folder = export(site, campaign.output, "--format", "ascendc", "--include-scripted")
    (kernel,) = rows_of(*folder.glob("vector_data/20????_0001.json"))
    assert list(kernel) == ["instruction", "input", "output", "system", "history"]
    assert "functional.leaky_relu" in kernel["input"]
    assert (LEAKY_RELU / "kernel/tiles.h").read_text() in kernel["output"]
    repairs = rows_of(*folder.glob("flywheel/*"))
    assert [row["input"].split("kernel/tiles.h\n```cpp\n")[1].split()[0] for row in repairs] == ["tried", "left"]
    assert all("COMPILE_ERROR" in row["input"] and row["output"] == kernel["output"] for row in repairs)
    assert site.call("check", folder).stdout.startswith("3 samples: 3 passed")
    assert tree(
        export(site, folder, campaign.output, "--format", "ascendc", "--include-scripted", to="merged")
    ) == tree(folder)


def test_pairs_prefer_a_pass_to_a_failure_and_the_faster_beyond_the_noise(site, campaign):
    shutil.copytree(campaign.output, site.output)
    with contextlib.closing(sqlite3.connect(site.output / ".opsmith/state.db")) as state, state:
        passed = json.loads(state.execute("SELECT verdict FROM round WHERE number = 2").fetchone()[0])

        def timed(speedup):
            case = {
                "case": 1,
                "reference_us": 9,
                "reference_spread": 0,
                "candidate_us": 9 / speedup,
                "candidate_spread": 0,
            }
            return json.dumps({**passed, "speedup": speedup, "timing": {"method": "profiler", "cases": [case]}})

        state.execute("UPDATE round SET verdict = ? WHERE number = 2", [timed(1.0)])
        for number, speedup in [(3, 2.0), (4, 1.999)]:
            row = [number, timed(speedup), 2**50 + number]
            state.execute("INSERT INTO round VALUES (1, ?, 'PASSED', ?, '', ?)", row)
            state.execute("INSERT INTO source VALUES (1, ?, 'kernel/k.cpp', ?)", [number, f"at {speedup}"])
    pairs = rows_of(export(site, site.output, "--format", "preference", "--include-scripted") / "train.jsonl")
    assert [pair["meta"]["reason"] for pair in pairs] == ["passed", "passed", "faster"]
    assert {pair["chosen"] for pair in pairs} == {"kernel/k.cpp\n```cpp\nat 2.0\n```"}
    assert (LEAKY_RELU / "kernel/tiles.h").read_text() in pairs[2]["rejected"]


def test_a_split_keeps_each_operator_on_one_side(site):
    for number in range(40):
        for name in (f"level_1/{number}_Op{number}_aug00", f"level_2/{number + 50}_op_{number}__sub_x_aug03"):
            path = site.folder / "old" / f"{name}.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"messages": [*SAMPLE[:-1], {"role": "assistant", "content": name}]}))
    folder = export(site, "old", "--format", "trl", "--split", "25%")
    train, validation = (
        [row["meta"]["operator"].lower().split("op")[1].strip("_") for row in rows_of(folder / f"{split}.jsonl")]
        for split in ("train", "validation")
    )
    assert (len(train) + len(validation), set(train) & set(validation)) == (80, set())
    assert 8 <= len(validation) <= 32


def test_a_model_writes_doc_data_once_for_each_passage(site):
    asked = []

    def model(request):
        asked.append(request.user_text)
        pair = {"question": "What does Adds do?", "answer": "It adds a scalar."}
        return Reply(f"```json\n{json.dumps([pair])}\n```" if "Adds" in request.user_text else "I would rather not.")

    (site.folder / "docs").mkdir()
    (site.folder / "docs/adds.md").write_bytes(f"# Adds\r\n加一个标量。{SECRET}".encode("utf-8-sig"))
    (site.folder / "docs/other.txt").write_text("Something else.")
    site.environment["OPENAI_API_KEY"] = KEY
    with serve(model) as url:
        flags = [
            "--format",
            "ascendc",
            "--docs",
            "docs",
            "--docs-model",
            "m",
            "--base-url",
            url,
            "--protocol",
            "openai",
        ]
        first = tree(export(site, *flags))
        assert tree(export(site, *flags)) == first
    assert (len(asked), "1 a passage whose reply" in site.said, SECRET in str(asked)) == (3, True, False)
    (row,) = rows_of(*site.folder.glob("set/doc_data/*"))
    assert (row["input"], row["output"], row["model_written"]) == ("What does Adds do?", "It adds a scalar.", True)
    assert row["source"] == {"file": "adds.md", "passage": "# Adds\n加一个标量。[REDACTED]"}


CALL = {"id": "c", "type": "function", "function": {"name": "Agent", "arguments": "{}"}}
SAMPLE = [
    {"role": "system", "content": "S"},
    {"role": "user", "content": "U"},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "T"},
    {"role": "assistant", "content": "A"},
]
MARKER = "[--- context compaction boundary (Claude Code /compact) ---]"


def test_check_names_the_file_the_message_and_the_rule(site):
    def changed(index, **members):
        messages = copy.deepcopy(SAMPLE)
        messages[index].update(members)
        return messages

    cases = [
        (SAMPLE, []),
        (SAMPLE[:2], ["R1", "message 2: R6"]),
        (changed(0, content=" "), ["message 1: R2"]),
        ([SAMPLE[0], *SAMPLE[2:]], ["message 2: R3"]),
        ([*SAMPLE[:2], *SAMPLE[1:]], ["message 3: R4"]),
        ([*SAMPLE, SAMPLE[-1]], ["message 6: R5"]),
        (changed(0, content=MARKER), ["message 1: R7", "message 1: R10"]),
        (changed(3, content="subagent 运行失败"), ["message 4: R11", "warning: message 4: S3"]),
        (changed(3, tool_call_id="d"), ["message 3: unanswered", "message 4: orphan"]),
        (SAMPLE[:3], ["message 3: unanswered"]),
        (changed(2, tool_calls=[{**CALL, "function": {"name": "A", "arguments": "{"}}]), ["message 3: arguments"]),
        (changed(1, content=["U"]), ["message 2: shape"]),
        (changed(4, content="API Error: 500"), ["warning: message 5: S1"]),
        (changed(3, content="over the token limit"), ["warning: message 4: S2"]),
    ]
    lines = [json.dumps({"messages": messages}) for messages, _ in cases]
    (site.folder / "a.jsonl").write_text("\n".join([*lines, "{", "[" * 999 + "]" * 999]))
    done = site.call("check", "a.jsonl", "-o", "report.json")
    expected = [rules for _, rules in cases] + [["load"], ["load"]]
    starts = [f"a.jsonl:{number}: {rule}: " for number, rules in enumerate(expected, 1) for rule in rules]
    printed = done.stdout.splitlines()
    assert [line[: len(start)] for line, start in zip(printed, starts)] == starts
    assert (done.returncode, printed[len(starts)]) == (2, "16 samples: 3 passed (2 with warnings), 13 failed")
    assert json.loads((site.folder / "report.json").read_text())["statistics"]["tool_calls"] == {"A": 1, "Agent": 12}


def test_the_old_profiles_rules_apply_only_on_request_and_a_run_falls_together(site):
    def rules(*flags):
        return json.loads(site.call("check", "set", "--json", *flags).stdout)["summary"]["by_rule"]

    def write(name, messages, encoding="utf-8"):
        (site.folder / "set" / name).write_text(json.dumps({"messages": messages}, indent=2), encoding)

    (site.folder / "set").mkdir()
    assert "has no .json" in refusal(site, "check", "set")
    write("3_Add.raw.json", SAMPLE)
    assert (rules(), rules("--one-sub-agent", "--success-phrase")) == ({}, {"R8": 1, "R9": 1})
    write("3_Add__sub_dev.raw.json", [*SAMPLE[:-1], {"role": "assistant", "content": "10/10 cases"}], "utf-8-sig")
    assert rules("--one-sub-agent") == {"encoding": 1}
    assert [site.call("check", "set", "--success-phrase", *more).returncode for more in ([], ["--strict"])] == [0, 2]
    write("3_Add__sub_dev.raw.json", SAMPLE[:-1])
    write("3_Add2.raw.json", SAMPLE)
    assert rules() == {"R6": 1, "R-group": 1}


def write_set(folder):
    folder.mkdir(parents=True)
    (folder / "3_Add_aug00.json").write_text(json.dumps({"messages": SAMPLE}))


def test_a_part_of_an_output_folder_is_refused_and_a_copied_export_keeps_its_manifest(site, campaign):
    shutil.copytree(campaign.output, site.output)
    part = site.output / "agent_dataset"
    (site.folder / "links").mkdir()
    (site.folder / "links/part").symlink_to(part)
    for source in (part, next(part.rglob("*.json")), "links"):
        said = refusal(site, "export", source, "--format", "shards", "--to", "none")
        assert f"part of the output folder {site.output}," in said

    inside = export(site, site.output, "--format", "agent_dataset", "--include-scripted", to=site.output / "set")
    shutil.copytree(inside, site.folder / "copy", ignore=shutil.ignore_patterns(".*"))
    for source in (inside, "copy", "copy/level_1"):
        assert "1 of a scripted model" in refusal(site, "export", source, "--format", "shards", "--to", "none")
        (entry,) = rows_of(export(site, source, "--format", "shards", "--include-scripted") / "manifest.jsonl")
        assert (entry["status"], entry["emulator_only"]) == ("PASSED", True)

    # Neither a home directory's .opsmith nor another tool's manifest is taken for ours.
    write_set(site.folder / "person/old")
    (site.folder / "person/.opsmith").mkdir()
    for text in ("not JSON", '{"file": "3_Add_aug00.json", "status": "DRAFT"}'):
        (site.folder / "person/old/manifest.jsonl").write_text(text)
        assert rows_of(export(site, "person/old", "--format", "shards") / "manifest.jsonl")[0]["status"] == "UNJUDGED"


@pytest.mark.parametrize("name", ["sharegpt", "swift", "atif"])
def test_check_says_which_formats_it_does_not_check(site, name):
    write_set(site.folder / "old")
    export(site, "old", "--format", name)
    for more, summary in [([], ""), (["old"], "1 sample: 1 passed, 0 failed")]:
        done = site.call("check", "set", *more)
        assert (done.returncode, done.stdout.split("\n")[0]) == (1, summary)
        assert f"is in the {name} format, which opsmith check does not check (1 sample not" in done.stderr


def test_cleaned_warns_of_what_fails_only_for_having_no_verdict(site):
    write_set(site.folder / "old")
    done = site.call("export", "old", "--format", "cleaned", "--to", "set")
    assert (done.returncode, "warning: 1 sample went to fail/ for having no verdict" in done.stderr) == (0, True)
    assert site.call("export", "old", "--format", "agent_dataset", "--to", "set").stderr == ""


def test_an_old_output_is_judged_afresh_and_its_last_session_takes_the_verdict(site, earlier):
    site.add_operators(3)
    old = site.folder / "old"
    shutil.copytree(LEAKY_RELU, old / "1_Leaky")
    (old / "2_Leaky").mkdir()
    (old / "2_Leaky/trace.md").write_text("## 汇总表报告\n| 算子名称 | 最终状态 |\n|---|---|\n| Leaky | PASS |\n")
    assert "give --benchmark-dir" in refusal(site, "import", old, "--output", site.output)
    claims = "".join(
        f"| {n} | {n}_Leaky.py | {claim} | 9 |\n" for n, claim in enumerate(["❌ 失败", *["✅ 成功"] * 3], 1)
    )
    (old / "batch_report.md").write_text(f"# 批量执行报告\n\n- benchmark: {site.benchmark}\n- level: 1\n\n{claims}")
    before = tree(old)

    command = ["import", old, earlier.database, "--output", site.output, "--backend", "emulator"]
    done = site.call(*command)
    assert (done.returncode, site.statuses()) == (0, ["PASSED", "NO_CANDIDATE", "NO_CANDIDATE"]), done.stderr
    assert ("4_Leaky is left out" in done.stderr, tree(old)) == (True, before)
    for text in (done.stdout, (site.output / "import_report.md").read_text()):
        assert "| 1_Leaky | ❌ 失败 | - | PASSED |" in text
        assert "| 2_Leaky | ✅ 成功 | PASS | NO_CANDIDATE |" in text
        assert "The script claimed success for 2, and 0 of those passed." in text
    assert site.call(*command, "--strict").returncode == 2
    assert site.results()["1_Leaky"]["attempts"] == 1

    entries = rows_of(export(site, site.output, "--format", "shards") / "manifest.jsonl")
    assert [(entry["status"], entry["model"]) for entry in entries] == [("PASSED", "older-model")] * 4
    shutil.rmtree(site.benchmark)
    assert len(rows_of(*export(site, site.output, "--format", "ascendc").glob("vector_data/*"))) == 1
