"""MultiKernelBench's two forms of answer, made here from the kernels that doctor runs."""

import json
from statistics import mean, pstdev

import pytest
from harness import ROOT, slow

PROBES = ROOT / "sandbox/probes"
TASK = (PROBES / "0_Probe.py").read_text()


def python_answer(name, more=""):
    def read(path):
        return (PROBES / "operator_project" / path).read_text()

    # The form has no header for the kernel's side, so each side gets the structure itself.
    tiling = read("kernel/op_kernel/probe_tiling.h")
    kernel = read("kernel/op_kernel/probe.cpp").replace('#include "probe_tiling.h"', tiling.replace("#pragma once", ""))
    host = read("kernel/op_host/probe.cpp").replace("../op_kernel/probe_tiling.h", f"{name}_custom_tiling.h")
    camel = f"{name.title()}Custom"
    binding = read("kernel/binding.cpp").replace("_probe_ext", "TORCH_EXTENSION_NAME").replace("Probe", camel)
    return f"""Here it is.
```python
project_json_src = '[]'  # kernel_src = "a comment"
host_tiling_src: str = r'''{tiling}'''.strip()
host_operator_src = (
    {host.replace("class Probe", f"class {camel}").replace("Probe(", f"{camel}(").replace("(Probe)", f"({camel})")!r}
    "\\n"
)
kernel_src = f'''{kernel.replace("void probe(", f"void {name}_custom(").replace("{", "{{").replace("}", "}}")}'''
first_half = {binding[:100]!r}; python_bind_src = first_half + {binding[100:]!r}
model_src = "\\x23 \\u4e2d \\
continued\\n"
model_src += {read("model_new_ascendc.py").replace("_probe_ext", "custom_ops_lib")!r}
{more}
```
A second block is ignored: ```kernel_src = ""```"""


def json_answer(**changes):
    def read(path):
        return (PROBES / "pybind" / path).read_text()

    binding = read("kernel/pybind11.cpp").replace("_probe_ext", "TORCH_EXTENSION_NAME").replace("2.0f", "scale()")
    sources = {
        "python/net.py": read("model_new_ascendc.py").replace("_probe_ext", "own_ops").replace("ModelNew", "Net"),
        "src/host/bind.cc": '#include "api/scale.h"\n#include "platform/platform_ascendc.h"\n' + binding,
        "src/host/scale.cpp": '#include "../../include/api/scale.h"\nfloat scale() { return 2; }\n',
        "include/api/scale.h": "float scale();\n",
        "src/device/probe.cpp": read("kernel/probe.cpp"),
        "CMakeLists.txt": "never run",
    }
    answer = {
        "entry": {"model": "python/net.py::Net"},
        "build": {"binding_sources": ["src/host/scale.cpp", "src/host/bind.cc"], "module_name": "own_ops"},
        "sources": [{"path": path, "content": content} for path, content in sources.items()],
    }
    return json.dumps({**answer, **changes})


def add_task(site, name):
    path = site.folder / "checkout/reference/math" / f"{name}.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(TASK)
    return path


def test_a_folder_of_answers_is_judged_but_never_executed(site):
    witness = site.folder / "executed"
    answers = {
        "7_Project": python_answer("project", f"open({str(witness)!r}, 'w').close()"),
        "direct": f"```json\n{json_answer()}\n```",
        "prose": "I cannot do that.",
    }
    (site.folder / "run0").mkdir()
    for name, text in answers.items():
        add_task(site, name)
        (site.folder / "run0" / f"{name}.txt").write_text(text, newline="\r\n")
    add_task(site, "unanswered")
    (site.folder / "result.json").write_text("the benchmark's own")

    done = site.call("run-dataset", "checkout", "--level", "all", "--solution-dir", "run0", "--backend", "emulator")
    assert "math/unanswered has no solution" in done.stderr
    results = json.loads((site.folder / "result.json").read_text())
    outcomes = {name: (each["compiled"], each["correctness"], each["cheating"]) for name, each in results.items()}
    assert outcomes == {"direct": (True, True, False), "7_Project": (True, True, False), "prose": (False,) * 3}, results
    assert (results["direct"]["hardware"], results["direct"]["performance"]) == ("emulator", None)
    assert "assigns no string to kernel_src" in results["prose"]["compile_info"]
    assert not witness.exists()
    assert [path.read_text() for path in site.folder.glob("result.*.json")] == ["the benchmark's own"]


@pytest.mark.parametrize("form", ["pytorch", pytest.param("direct", marks=slow)])
def test_a_cards_times_for_the_first_case_are_the_performance(host, form):
    add_task(host, "probe")
    (host.folder / "run0").mkdir()
    if form == "direct":
        (host.folder / "run0/probe.txt").write_text(json_answer())
    else:  # It needs no build.
        host.add_solution(host.folder / "run0/probe", {"main.py": "def run(x, y):\n    return 2 * x + y"}, [form])
    done = host.call("run-dataset", "checkout", "--level", "all", "--solution-dir", "run0", *host.checks)
    result = json.loads((host.folder / "result.json").read_text())["probe"]
    assert (result["correctness"], result["hardware"]) == (True, "Ascend910B3"), done.stdout
    times = host.traces()[0]["evaluation"]["performance"]["durations"]
    assert result["performance"] == pytest.approx(
        {"mean": mean(times), "std": pstdev(times), "min": min(times), "max": max(times), "num_trials": len(times)}
    )


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("", "it is empty"),
        ("x = 1\nkernel_src = '''never closed", "the string that starts on line 2 never ends"),
        ("kernel_src = 'ends with a backslash\\", "never ends"),
        ("import os\nkernel_src = open('kernel.cpp').read()", "line 2 of its code computes kernel_src"),
        ("kernel_src = f'{1 + 1}'", "computes kernel_src"),
        ("kernel_src = 'a'\nif True:\n    kernel_src = 'b'", "line 3 of its code computes kernel_src"),
        ("a = 'x'\n" + "a += a\n" * 60, "longer than 16 MiB"),
        ('{"sources": [', "its code"),
        (json_answer(sources=[{"path": "../out.cpp"}]), "'../out.cpp' must name a file inside the answer"),
        (json_answer(build={"kernel_sources": ["gone.cpp"]}), "build.kernel_sources names gone.cpp"),
        (json_answer(entry={}), "entry.model 'ModelNew.py::ModelNew' must be"),
    ],
    ids=range(11),
)
def test_what_is_wrong_with_an_answer_is_named(site, answer, words):
    (site.folder / "answer.txt").write_text(answer)
    verdict = site.judge(add_task(site, "probe"), "answer.txt")
    assert verdict["status"] == "NO_CANDIDATE"
    assert words in verdict["message"]
