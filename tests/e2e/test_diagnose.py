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

    both = diagnose(site, ("错误\n" + FAULT).encode("gbk"), f"\x1b[31m{REASON}\x1b[0m")
    assert (both["sufficient"], both["skill"], ids(both)[0]) == (True, "ascendc-device-faults", "fault-ub-capacity")
    assert "184 KiB" in both["cases"][0]["fix"]
    assert diagnose(site, FAULT, flags=["--complaint", "the output is wrong"])["skill"] == "ascendc-precision"
    asked = diagnose(site, flags=["--complaint", "the output is wrong with aclgraph and multi-stream"])
    assert (asked["skill"], ids(asked)[0]) == ("aclgraph-precision", "graph-wrong-early-free")


def test_memory_does_not_grow_with_the_log(site):
    # A build with ASan holds on to what is freed.
    site.environment["ASAN_OPTIONS"] = site.environment.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"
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
    (site.folder / "wide.log").write_text("error: no\n", encoding="utf-16")
    new = ["cases", "new", "a", "--title", "t", "--cause", "c", "--fix", "f", "--keyword", "k"]
    for arguments, words in [
        (["diagnose", "none.log"], "cannot read none.log"),
        (["diagnose", "home"], "is a folder"),
        (["diagnose", "a.gz"], "is compressed"),
        (["diagnose", "wide.log"], "is in UTF-16"),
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
    [summary] = home.glob("diagnoses/*.json")
    assert 0 < json.loads(summary.read_text())["cases"][0]["score"] <= 1


def triage(site, log, *flags):
    return diagnose(site, log, flags=["--no-summary", *flags])


@pytest.mark.parametrize(
    ("words", "phase", "case"),
    [
        ("error code:507035", "device_fault", "fault-no-reason"),
        ("error code: 507015", "device_fault", "fault-no-reason"),
        ("aclError:507011", "device_fault", "fault-no-reason"),
        ("error code:107027", "capture", "capture-synchronise"),
        ("ERROR: 207001", "launch", "launch-memory"),
    ],
)
def test_a_code_counts_however_it_is_introduced(site, words, phase, case):
    found = triage(site, f"RuntimeError: ACL stream synchronize failed, {words}\n")
    assert (found["phase"], ids(found)[0], found["sufficient"]) == (phase, case, phase == "launch")


KERNEL_ERROR = "/w/op_kernel/a.cpp:3:4: error: use of undeclared identifier 'x'\n"
NO_MEMORY = "RuntimeError: NPU out of memory. Tried to allocate 2.00 GiB\n"


@pytest.mark.parametrize(
    ("line", "error", "phase"),
    [
        ("    3 | static KernelAdd op(x);", KERNEL_ERROR, "kernel_compile"),
        ("-- Building target add_static_kernel", KERNEL_ERROR, "kernel_compile"),
        ("-- Building target static_kernel", KERNEL_ERROR, "kernel_compile"),
        ("enable_static_kernel=False", KERNEL_ERROR, "kernel_compile"),
        ("enable_static_kernel=True", KERNEL_ERROR, "torch_compile"),
        ("torchair_graph_config: enabled=False", FAULT, "device_fault"),
        ("{'enable_static_kernel': False, 'enable_super_kernel': False}", FAULT, "device_fault"),
        ("torchair 0.1", FAULT, "device_fault"),
        ("not using aclgraph", FAULT, "device_fault"),
        ("未开启图模式", FAULT, "device_fault"),
        ("cudagraph_mode=NONE enforce_eager=True cudagraph_capture_sizes=[1]", NO_MEMORY, "launch"),
        ("torchair_graph_config: enabled=True", FAULT, "runtime"),
        ("enable_static_kernel=False cudagraph_mode=<CUDAGraphMode.PIECEWISE: 1>", FAULT, "runtime"),
        ("it crashes with aclgraph", FAULT, "runtime"),
    ],
    ids=range(14),
)
def test_a_feature_changes_the_phase_only_if_it_is_on(site, line, error, phase):
    assert triage(site, f"{error}{line}\n")["phase"] == phase


def test_a_feature_that_is_off_chooses_no_skill(site):
    log = "static_kernel: false, torchair: off\nMismatched elements: 5 / 8\n"
    assert triage(site, log)["skill"] == "ascendc-precision"
    assert triage(site, "enable_super_kernel=False\nSpeed-up: 0.20x\n")["skill"] == "ascendc-optimize"


@pytest.mark.parametrize(
    ("log", "complaint", "phase"),
    [
        ("", "精度没问题，但是性能很慢", "performance"),
        (FAULT, "no precision issue, it just crashes", "device_fault"),
        (FAULT, "the accuracy is fine and the output has no NaN", "device_fault"),
        ("", "no precision issue in float, but in half the output is wrong", "precision"),
        ("", "output has NaN", "precision"),
        ("", "results are not the same as on CPU", "precision"),
        ("", "结果和 CPU 不一致", "precision"),
        ("Passed: 10, Failed: 0, max_abs_diff=0.0\nmax_abs_diff=1e-07\n", "", "unknown"),
        ("case 3 failed: max_abs_diff=0.5\n", "", "precision"),
    ],
    ids=range(9),
)
def test_precision_is_the_phase_only_if_values_are_wrong(site, log, complaint, phase):
    assert triage(site, log, *(["--complaint", complaint] if complaint else []))["phase"] == phase


@pytest.mark.parametrize(
    ("error", "phase"),
    [
        ("kernel/host.cpp:12:5: error: no member named 'sizez' in 'at::Tensor'", "host_compile"),
        ("kernel/host.cpp:12:5: error: no member named 'emty' in namespace 'torch'", "host_compile"),
        ("kernel/add.cpp:12:5: error: no member named 'x' in 'Format::Tensor'", "kernel_compile"),
        ("RuntimeError: NPU function error: c10_npu::acl::Synchronize(), error code is 507035", "device_fault"),
        ("add.cpp:12:5: 错误：‘class Shape’没有名为‘x’的成员", "host_compile"),
        ("add.cpp:1:10: 致命错误：a.h：没有那个文件或目录", "host_compile"),
    ],
    ids=range(6),
)
def test_host_code_is_known_by_its_names_and_its_compiler(site, error, phase):
    assert triage(site, error)["phase"] == phase


def test_a_compiler_in_a_chinese_locale_is_understood(site):
    found = triage(site, "op_host/a.cpp:12:5: 错误：‘None’在此作用域中尚未声明\nmake[2]: *** [x.o] 错误 1\n")
    assert found["error"] == "op_host/a.cpp:12:5: error: 'None' was not declared in this scope"
    assert (found["sufficient"], ids(found)[0]) == (True, "host-python-literal")


@pytest.mark.parametrize(
    ("line", "one", "other", "is_same"),
    [
        ("RuntimeError: synchronize failed, error code:{}: stream 3", 507015, 507035, False),
        ("RtcError: aclrtBinaryGetFunction failed with error {}", 107000, 107002, False),
        ("the process was killed by signal {}", 6, 11, False),
        ("RuntimeError: {} bytes are too many, error code is 207001", 131072, 262144, True),
    ],
    ids=range(4),
)
def test_codes_tell_failures_apart_and_other_numbers_do_not(site, line, one, other, is_same):
    assert (diagnose(site, line.format(one))["summary"] == diagnose(site, line.format(other))["summary"]) == is_same


def test_no_secret_reaches_a_summary_or_a_case(site):
    secret = "madeUp0" * 4
    forms = [f"sk-ant-{secret}", f"Bearer {secret}", f"https://me:{secret}@host/", f"HF_TOKEN={secret}"]
    forms += [f"sshpass -p {secret}", f"npm_{secret}00", f"--password {secret}", f"password: /{secret}"]
    forms += [f"'token={secret}'"]
    words = " ".join([*forms, f'{{"api_key": "{secret}"}}', "TILING_KEY=1000001"])
    for log, flags in [(f"RuntimeError: refused {words}\n  {words}\n", []), ("", ["--complaint", words])]:
        found = diagnose(site, log, flags=flags)
        assert secret not in json.dumps(found)
        assert site.call("cases", "close", found["summary"], "--fix", words, "--cause", words).returncode == 0
    site.call("cases", "new", "a", "--title", forms[0], "--cause", words, "--fix", words, "--symptom", words)
    files = (site.folder / "home/.opsmith").glob("*/**/*")
    texts = [file.read_text() for file in files if file.suffix in (".json", ".yaml")]
    assert [(secret in text, "TILING_KEY=1000001" in text) for text in texts] == [(False, True)] * 5


def test_a_shipped_case_is_verified_only_if_it_has_a_reproduction(site):
    cases = json.loads(site.call("cases", "list", "--json").stdout)
    cases = [case for case in cases if not case["id"].startswith("triton-")]  # test_triton.py reproduces those.
    assert [case["id"] for case in cases if (case["status"] == "verified") != ("reproduction" in case)] == []
    assert "[fault-no-reason] (unreproduced) " in site.call("diagnose", "--complaint", FAULT).stdout
