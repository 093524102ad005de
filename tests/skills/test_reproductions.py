"""What the cases and the API sheet say of a kernel is what the emulator does with it."""

import ctypes
import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPSMITH_BUILD", ROOT / "build")).resolve()
EMULATOR = BUILD / "lib/opsmith/emulator"
FLAGS = ["-std=c++17", "-w", f"-I{EMULATOR / 'include'}"]
KERNELC = [EMULATOR / "bin/kernelc", "clang++", *FLAGS, "-fPIC"]
KERNEL_FRAME = (ROOT / "skills/knowledge/frames/kernel.txt").read_text()
SHEET = (ROOT / "skills/packs/ascendc-api/SKILL.md").read_text()
TYPES = ["half", "float", "bfloat16_t", "int8_t", "int16_t", "int32_t"]
LAUNCHER = """
extern "C" void launch{0}(uint8_t* in, uint8_t* out) {{
  opsmith::emulator::launch([](auto&... all) {{ kernel{0}(all...); }}, 2, nullptr, nullptr)(in, out, 100u);
}}
"""

pytestmark = pytest.mark.xdist_group("reproductions")


def opsmith(*arguments, log=None):
    command = [BUILD / "opsmith", *arguments]
    home = {"OPSMITH_HOME": "/nonexistent"}
    return subprocess.run(command, input=log, env=home, text=True, capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def cases():
    return [case for case in json.loads(opsmith("cases", "list", "--json")) if "reproduction" in case]


def of_phases(cases, *phases):
    return [case for case in cases if case["phases"][0] in phases]


def misdiagnosed(logs):
    """A case must be the first that is offered for its own failure; general advice, among the three."""
    wrong = {}
    for case, log in logs:
        diagnosis = json.loads(opsmith("diagnose", "--json", "--no-summary", log=log))
        offered = [each["id"] for each in diagnosis["cases"]][: 1 if case["kind"] == "incident" else 3]
        if diagnosis["phase"] != case["phases"][0] or case["id"] not in offered:
            wrong[case["id"]] = (diagnosis["phase"], offered, log[:600])
    return wrong


def errors_of(compiler, folder, name, source):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(source)
    return subprocess.run([*compiler, name], cwd=folder, text=True, capture_output=True).stderr


def run_kernels(folder, bodies):
    """Each one's fault and notes."""
    kernels = (
        KERNEL_FRAME.replace("reproduce", f"kernel{index}").replace("{{lines}}", body) + LAUNCHER.format(index)
        for index, body in enumerate(bodies)
    )
    link = [f"-L{EMULATOR}", f"-Wl,-rpath,{EMULATOR}", "-lopsmith_emulator"]
    assert errors_of([*KERNELC, "-c", "-o", "k.o"], folder, "k.cpp", "".join(kernels)) == ""
    subprocess.run(["clang++", "-shared", "k.o", *link, "-o", "k.so"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "k.so"))
    device = ctypes.CDLL(str(EMULATOR / "lib64/libascendcl.so"))
    device.opsmith_device_allocate.restype = ctypes.c_void_p
    device.opsmith_device_fault.restype = device.opsmith_device_report.restype = ctypes.c_char_p
    size = ctypes.c_size_t(1024)
    for index in range(len(bodies)):
        device.opsmith_device_reset()
        tensors = [ctypes.c_void_p(device.opsmith_device_allocate(size)) for _ in range(2)]
        for tensor in tensors:
            device.aclrtMemcpy(tensor, size, (ctypes.c_float * 256)(*range(1, 257)), size, 1)
        getattr(library, f"launch{index}")(*tensors)
        asked = itertools.product((b"notes", b"warnings", b"hazards"), map(ctypes.c_size_t, range(12)))
        found = (device.opsmith_device_report(concern, ctypes.c_uint64(0), index) for concern, index in asked)
        notes = [note.decode() for note in found if note]
        yield (device.opsmith_device_fault() or b"").decode(), notes
        for tensor in tensors:
            device.opsmith_device_free(tensor)


def test_kernels_that_do_not_compile(cases, tmp_path):
    chosen = of_phases(cases, "kernel_compile")
    compiler = [*KERNELC, "-c", "-o", "k.o"]
    sources = [KERNEL_FRAME.replace("{{lines}}", case["reproduction"]["wrong"]) for case in chosen]
    assert sources[-1] == opsmith("cases", "show", chosen[-1]["id"], "--source", "wrong")
    assert len(chosen) > 25
    assert misdiagnosed(zip(chosen, (errors_of(compiler, tmp_path, "kernel/k.cpp", s) for s in sources))) == {}


def test_hosts_that_do_not_compile(cases, tmp_path):
    chosen = of_phases(cases, "host_compile")
    frame = (ROOT / "skills/knowledge/frames/host.txt").read_text()
    (tmp_path / "toolkit.h").write_text("".join(re.findall("#include.*\n", frame)))
    compiler = ["g++", *FLAGS, "-fsyntax-only", "-include", "toolkit.h"]
    subprocess.run(["g++", *FLAGS, "toolkit.h"], cwd=tmp_path, check=True)  # Precompiles it.

    def errors(lines):
        return errors_of(compiler, tmp_path, "op_host/k.cpp", frame.replace("{{lines}}", lines))

    assert len(chosen) > 8
    assert misdiagnosed((case, errors(case["reproduction"]["wrong"])) for case in chosen) == {}
    assert errors("".join(f"{{{case['reproduction']['right']}}}" for case in chosen)) == ""


def test_kernels_that_fault_or_lose_data(cases, tmp_path):
    chosen = of_phases(cases, "device_fault", "precision")
    results = run_kernels(tmp_path, [case["reproduction"]["wrong"] for case in chosen])
    logs = [
        f"RuntimeError: {fault}" if fault else "\nNote: ".join(["INCORRECT_NUMERICAL (backend: emulator)", *notes])
        for fault, notes in results
    ]
    assert len(chosen) > 20
    assert misdiagnosed(zip(chosen, logs)) == {}


def test_mended_kernels_and_the_sheets_examples_run_clean(cases, tmp_path):
    bodies = [case["reproduction"]["right"] for case in cases if case["reproduction"]["frame"] == "kernel"]
    bodies = [body for body in bodies if body] + re.findall(r"```cpp\n(.*?)```", SHEET, re.DOTALL)
    results = dict(zip(bodies, run_kernels(tmp_path, bodies)))
    assert len(results) > 50
    assert {body: result for body, result in results.items() if result != ("", [])} == {}


def test_the_sheet_lists_exactly_the_types_that_each_call_takes(tmp_path):
    calls = {
        f"{{ LocalTensor<{t}> d, a, b, work; {t} s{{}}; int32_t n = 8; {name}{arguments}; }}": t in types.split()
        for names, arguments, types in re.findall(r"^\| (`.*`) \| `(\(.*\))` \| ([\w ]+) \|", SHEET, re.MULTILINE)
        for name in re.findall(r"\w+", names)
        for t in TYPES
    }
    absent = re.findall(r"`(\w+)`", SHEET.split("## Not on A2")[1].split("##")[0])
    calls.update({f"using AscendC::{name};": False for name in absent})
    source = '#include "kernel_operator.h"\nusing namespace AscendC;\nvoid f() {\n#line 1\n' + "\n".join(calls) + "}"
    compiler = ["clang++", *FLAGS, "-fsyntax-only", "-ferror-limit=0", "-fno-spell-checking"]
    refused = set(re.findall(r"^k\.cpp:(\d+):", errors_of(compiler, tmp_path, "k.cpp", source), re.MULTILINE))
    assert len(calls) > 300
    assert [call for line, (call, listed) in enumerate(calls.items(), 1) if listed == (str(line) in refused)] == []
