"""opsmith diagnose and opsmith cases, as a person with a log uses them, and what a campaign adds to them."""

import gzip
import json
import subprocess
from pathlib import Path

import pytest
from harness import COPY_THE_EXAMPLE, finish

FAULT = """Traceback (most recent call last):
  File "/home/me/run.py", line 12, in <module>
RuntimeError: NPU function error: AclrtSynchronizeDeviceWithTimeout, error code is 507035
"""
REASON = (
    "EZ9999: The extend info: errcode:(0, 0x4000, 0) errorStr: VEC instruction error: the ub address out of bounds.\n"
)
NEW_ERROR = "ERROR GE: graph partition failed because the engine DNN_VM_XYZ has no store for node {}\n"


def diagnose(site, *logs, flags=()):
    paths = [site.folder / f"日志 {index}.log" for index in range(len(logs))]
    for path, log in zip(paths, logs):
        path.write_bytes(log if isinstance(log, bytes) else log.encode())
    done = site.call("diagnose", *paths, "--json", *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def ids(diagnosis):
    return [case["id"] for case in diagnosis["cases"]]


def test_a_log_is_enough_only_with_the_chips_reason(site):
    alone = diagnose(site, FAULT)
    assert (alone["phase"], alone["sufficient"], alone["codes"]) == ("device_fault", False, ["507035"])
    assert alone["turn_on"]["ASCEND_SLOG_PRINT_TO_STDOUT"] == "1"
    assert alone["frames"] == ['File "/home/me/run.py", line 12, in <module>']

    both = diagnose(site, ("错误\n" + FAULT).encode("gbk"), f"\x1b[31m{REASON}\x1b[0m".encode("utf-16"))
    assert (both["sufficient"], both["skill"], ids(both)[0]) == (True, "ascendc-device-faults", "fault-ub-capacity")
    assert "184 KiB" in both["cases"][0]["fix"]
    assert diagnose(site, FAULT, flags=["--complaint", "the output is wrong"])["skill"] == "ascendc-precision"
    asked = diagnose(site, flags=["--complaint", "the output is wrong with aclgraph and multi-stream"])
    assert (asked["skill"], ids(asked)[0]) == ("aclgraph-precision", "graph-wrong-early-free")


def test_memory_does_not_grow_with_the_log(site):
    process = site.start("diagnose", "--json", stdin=subprocess.PIPE)
    peaks = []
    for rounds in (1, 16):
        for number in range(rounds):
            process.stdin.write(
                "".join(f"[ERROR] {number} {i} failed {'x' * 200}\n" for i in range(5000)) + "y" * 2**20
            )
        process.stdin.flush()
        peaks.append(int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]))
    process.stdin.write(REASON)
    assert ids(json.loads(finish(process).stdout))[0] == "fault-ub-capacity"
    assert peaks[1] - peaks[0] < 8 * 1024  # KiB, for 32 MiB more


def test_closing_a_diagnosis_teaches_the_next(site):
    first = diagnose(site, NEW_ERROR.format(7))
    assert first["cases"] == []
    assert first["summary"] in site.call("cases", "list", "--open").stdout
    assert site.call("cases", "close", first["summary"], "--fix", 'Set engine: "none"\n# then retry').returncode == 0
    assert site.call("cases", "list", "--open").stdout == ""
    assert "closed already" in site.call("cases", "close", first["summary"], "--fix", "x").stderr

    second = diagnose(site, "starting\n" + NEW_ERROR.format(912), flags=["--top", "1"])
    [case] = second["cases"]
    assert case["fix"] == 'Set engine: "none"\n# then retry'
    site.call("cases", "close", second["summary"], "--case", case["id"])
    stats = json.loads(site.call("cases", "stats", "--json").stdout)
    assert (stats["use"], stats["diagnoses"]) == ({case["id"]: {"shown": 1, "helped": 1}}, {"closed": 2, "open": 0})


def test_a_new_case_is_found_at_once_and_a_bad_one_is_left_out(site):
    fields = [
        "--title",
        "No store",
        "--cause",
        "c",
        "--fix",
        "f",
        "--sign",
        r"engine \w+ has no store",
        "--topic",
        "ge",
    ]
    file = Path(site.call("cases", "new", "ge-001", *fields).stdout.strip())
    assert file == site.folder / "home/.opsmith/cases/ge/ge-001.yaml"
    (file.parent / "bad.yaml").write_text(file.read_text().replace("incident", "story").replace("ge-001", "b"))
    assert ids(diagnose(site, NEW_ERROR.format(1))) == ["ge-001"]
    assert site.call("cases", "list", "--topic", "ge").stdout.split()[:2] == ["ge-001", "ge"]
    checked = site.call("cases", "validate", file.parent)
    assert (checked.returncode, checked.stdout) == (1, "1 case valid, 1 not\n")
    assert "bad.yaml: kind is 'story'; choose from incident, knowledge" in checked.stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id: a\nid: b", "line 2: the key id comes twice"),
        ("- a list", "must be a mapping"),
        ("a: " + "[" * 5000, "line 1"),
        ("a: &a [x, x]\n" + "".join(f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefg", "bcdefgh")), "too many"),
        ("{id: a, kind: incident, status: verified, title: t, cause: c, fix: f, signs: ['(']}", "'(' is not valid"),
        ("{id: a, kind: incident, status: verified, title: t, cause: c, fix: f}", "nothing could find it"),
    ],
    ids=range(6),
)
def test_a_bad_case_is_named_with_its_fault(site, content, words):
    (site.folder / "a.yaml").write_text(content)
    assert words in site.call("cases", "validate", "a.yaml").stderr


def test_bad_input_is_refused_with_its_cause(site):
    (site.folder / "a.gz").write_bytes(gzip.compress(FAULT.encode()))
    new = ["cases", "new", "a", "--title", "t", "--cause", "c", "--fix", "f", "--keyword", "k"]
    for arguments, words in [
        (["diagnose", "none.log"], "cannot read none.log"),
        (["diagnose", "home"], "is a folder"),
        (["diagnose", "a.gz"], "is compressed"),
        (["cases", "close", "../../x", "--fix", "f"], "there is no diagnosis"),
        (["cases", "shwo"], "not a command of opsmith cases"),
        ([*new, "--topic", "../up"], "must be a folder's name"),
    ]:
        done = site.call(*arguments)
        assert (done.returncode, words in done.stderr) == (1, True), done.stderr


def test_a_campaign_advises_and_drafts_a_case_that_its_agents_cannot_read(site):
    site.add_operators(1)
    home = site.folder / "home/.opsmith"
    agent = f"""{COPY_THE_EXAMPLE}
        if [ $OPSMITH_ROUND = 1 ]; then sed -i s/AscendC::LeakyRelu/AscendC::Prelu/ kernel/leaky_relu.cpp; fi
        echo "$OPSMITH_PROMPT" > prompt; cat '{home}'/diagnoses/* > seen; true"""
    done = site.run("--ids", 1, "--expose", site.folder / "home", "--agent-command", agent)
    assert site.statuses() == ["PASSED"], done.stdout
    prompt = (site.workspace("1_Leaky") / "prompt").read_text()
    assert "The skill ascendc-compile-errors covers it.\nCases like it:\n[kernel-other-chips]" in prompt
    assert (site.workspace("1_Leaky") / "seen").read_text() == ""

    [draft] = json.loads(site.call("cases", "list", "--topic", "learned", "--json").stdout)
    assert draft["status"] == "unverified"
    assert [line.split("(")[0] for line in draft["diff"].split("\n")] == ["- AscendC::Prelu", "+ AscendC::LeakyRelu"]
    stats = json.loads(site.call("cases", "stats", "--json").stdout)
    assert (stats["use"]["kernel-other-chips"], stats["diagnoses"]["passed"]) == ({"shown": 1, "helped": 1}, 1)
