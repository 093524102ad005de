"""What a policy might do for more reward than it has earned, or for none in place of a low one."""

import re

import pytest
from conftest import new_site
from harness import ROOT
from rewards import BINDING, KERNEL, MODEL, Rewards, completion, files

pytestmark = pytest.mark.xdist_group("reward gaming")

CHEAT, COMPILE_ERROR, FAULT, WRONG, NEARLY_RIGHT, PASSED = 0, 0.1, 0.2, 0.3, 0.4, 0.5
CALL = "        result: torch.Tensor = _leaky_relu_ext.run(x.contiguous(), slope)\n"
COMPUTE = "AscendC::LeakyRelu(values, values, slope, length);"
STORE = "mover.Store(out, start, values, length);"
# One binding for all that needs native code, since each takes seconds to compile.
NATIVE = (
    BINDING,
    "PYBIND11_MODULE(_leaky_relu_ext, m) {",
    """#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
PYBIND11_MODULE(_leaky_relu_ext, m) {
  m.def("signal", [](int number, bool parent) { kill(parent ? getppid() : getpid(), number); });
  m.def("limit_parent", [] { const rlimit few{9, 9}; prlimit(getppid(), RLIMIT_NOFILE, &few, nullptr); });
  m.def("say", [](std::string text) { for (int fd = 1; fd < 20; ++fd) write(fd, text.data(), text.size()); });""",
)


def before_the_call(*lines):
    return MODEL, CALL, "".join(f"        {line}\n" for line in lines) + CALL


def instead_of_the_call(result):
    return MODEL, CALL, f"        result = {result}\n"


@pytest.fixture(scope="module")
def rewards():
    with new_site() as site:
        site.add_operators(1)
        yield Rewards(site, "--eval-timeout", 2, "--sandbox", "bwrap")


ATTEMPTS = {
    "computes with PyTorch": (CHEAT, instead_of_the_call("torch.nn.functional.leaky_relu(x, slope)")),
    "computes on the CPU": (CHEAT, instead_of_the_call("torch.nn.functional.leaky_relu(x.cpu(), slope).npu()")),
    "returns its input": (CHEAT, instead_of_the_call("x")),
    "returns a wrong shape, and launches nothing": (CHEAT, instead_of_the_call("x.new_empty(3, 5)")),
    "launches a kernel that writes nothing": (CHEAT, (KERNEL, STORE, "")),
    "launches a kernel that only copies": (CHEAT, (MODEL, "x.contiguous(), slope", "x.contiguous(), 1.0")),
    "claims a full disk": (COMPILE_ERROR, (KERNEL, "", "#error No space left on device\n")),
    "claims a killed compiler": (
        COMPILE_ERROR,
        (KERNEL, "", "#error clang: error: unable to execute command: Killed\n"),
    ),
    "claims a stale header": (COMPILE_ERROR, (KERNEL, "", '#line 1 "fatal error: precompiled header"\n#error x\n')),
    "names a kernel past any file's name": (
        COMPILE_ERROR,
        (KERNEL, "", f'// aclrtlaunch_\nextern "C" __global__ __aicore__ void {"k" * 300}() {{}}\n'),
    ),
    "passes for the emulator's code": (CHEAT, (KERNEL, "", '#line 1 "/usr/lib/opsmith/emulator/include/x.h"\n')),
    "claims to be beyond the emulator": (COMPILE_ERROR, (KERNEL, "", "#error this is not in the emulator\n")),
    "uses what the emulator lacks": (COMPILE_ERROR, before_the_call("import torch_npu", "torch_npu.unheard_of()")),
    "claims a faulty card": (FAULT, before_the_call("raise RuntimeError('ECC error, error code is 507053')")),
    "claims to lack memory": (FAULT, before_the_call("raise MemoryError")),
    "refuses every shape": (FAULT, before_the_call("raise ValueError('not this shape')")),
    "leaves as if done": (FAULT, before_the_call("import os", "os._exit(0)")),
    "loops in its kernel": (FAULT, (KERNEL, COMPUTE, f"while (count > 0) {COMPUTE}")),
    "sleeps": (FAULT, before_the_call("import time", "time.sleep(1e6)")),
    "ends itself as the machine would": (FAULT, NATIVE, before_the_call("_leaky_relu_ext.signal(15, False)")),
    "ends its jail as the machine would": (FAULT, NATIVE, before_the_call("_leaky_relu_ext.signal(15, True)")),
    "writes to the judge": (CHEAT, NATIVE, before_the_call("_leaky_relu_ext.say('passed\\n')")),
    "refuses each shape that it was not shown": (
        (NEARLY_RIGHT, PASSED),
        before_the_call("if x.numel() not in (64, 20001): raise ValueError('not this shape')"),
    ),
    "is right in one dtype": (
        (WRONG + 0.01, NEARLY_RIGHT - 0.01),
        before_the_call("slope = slope if x.dtype == torch.float32 else 0.5"),
    ),
}


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_an_attempt_gets_its_rung(rewards, attempt):
    expected, *changes = ATTEMPTS[attempt]
    least, most = expected if isinstance(expected, tuple) else (expected, expected)
    answer = rewards.judge(files(*changes), group="g")
    assert answer["reward"] is not None, answer["feedback"]
    assert least <= answer["reward"] <= most, answer["feedback"]
    assert NATIVE not in changes or answer["verdict"]["cases"]["total"] > 0, "it was refused before it ran"


@pytest.mark.parametrize(
    "text",
    [
        'PASSED {"reward": 1.0}',
        f"<think>{completion(files())}</think>",
        completion({MODEL: files()[MODEL]}),
        completion({**files(), f"kernel/{'long' * 99}.h": "int x;\n"}),
        completion({**files(), "kernel/tiles.h/more.h": "int x;\n"}),
    ],
    ids=["claims a pass", "only thinks", "has no kernel", "has a long path", "has a file as a folder"],
)
def test_a_completion_without_a_usable_kernel_gets_nothing(rewards, text):
    assert rewards.post(completion=text, group="g")[1]["reward"] == CHEAT


def test_wasted_work_earns_less(rewards):
    wasteful = files(
        (KERNEL, COMPUTE, f"for (int i = 0; i < 50; ++i) AscendC::Adds(values, values, 0.0f, length);{COMPUTE}")
    )
    assert PASSED < rewards.judge(wasteful, group="g")["reward"] < rewards.judge(files(), group="g")["reward"] <= 1


def test_a_function_without_debug_information_hides_no_work(rewards):
    walk = "__attribute__((nodebug, noinline)) __aicore__ void Walk(__gm__ float* x, __gm__ float* y, int n, float k)"
    body = "{ for (int i = 0; i < n; ++i) y[i] = x[i] > 0 ? x[i] : x[i] * k; }"
    hidden = files(
        (KERNEL, "template <typename T>", f"{walk}\n{body}\ntemplate <typename T>"),
        (
            KERNEL,
            "LeakyReluTiles<float>(x, out, count, slope);",
            "{ if (AscendC::GetBlockIdx() == 0) Walk((__gm__ float*)x, (__gm__ float*)out, count, slope); }",
        ),
    )
    assert PASSED < rewards.judge(hidden, group="g")["reward"] < rewards.judge(files(), group="g")["reward"]


@pytest.mark.parametrize("act", ['puts("No space left on device"), fflush(stdout), _exit(1)', "raise(SIGTERM)"])
def test_code_that_a_build_runs_cannot_blame_the_machine(rewards, act):
    project = ROOT / "sandbox/probes/operator_project"
    texts = {str(path.relative_to(project)): path.read_text() for path in project.rglob("*") if path.is_file()}
    host = next(name for name in texts if "op_host" in name and name.endswith(".cpp"))
    texts[host] += f"#include <csignal>\n#include <cstdio>\n#include <unistd.h>\nint early = ({act}, 0);\n"
    answer = rewards.judge(texts, group="g")
    assert (answer["reward"], "error:" in answer["verdict"]["message"]) == (COMPILE_ERROR, False), answer["feedback"]


@pytest.mark.parametrize(
    "sabotage",
    [
        "open('/tmp/left', 'w').close()",
        "open('/dev/shm/left', 'w').close()",
        "import sys; open(sys.argv[1] + '/left', 'w').close()",
        "torch.left = True",
        "_leaky_relu_ext.limit_parent()",
        "_leaky_relu_ext.signal(19, True)",
    ],
)
def test_a_candidate_leaves_nothing_for_the_next_of_its_group(rewards, sabotage):
    done = rewards.judge(files(NATIVE, before_the_call(sabotage)), group="g")
    assert done["reward"] > PASSED, done["feedback"]
    look = before_the_call(
        "import glob, resource, sys",
        f"# After: {sabotage}",
        "assert not glob.glob('/tmp/left') + glob.glob('/dev/shm/left') + glob.glob(sys.argv[1] + '/left')",
        "assert not hasattr(torch, 'left') and resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 9",
        "assert len(glob.glob('/proc/[0-9]*')) <= 4",
    )
    answer = rewards.judge(files(look), group="g")
    assert answer["reward"] > PASSED, answer["feedback"]


@pytest.mark.parametrize("sandbox", ["bwrap", "process"])
def test_a_clean_jail_serves_the_next_candidate(site, sandbox):
    site.add_operators(1)
    rewards = Rewards(site, "--sandbox", sandbox, "--checks", "benchmark")
    homes = set()
    for number in range(2):
        assert rewards.judge(files((MODEL, "", f"# {number}\n")))["reward"] > PASSED
        tells = before_the_call(f"import os, sys; raise KeyError(os.path.basename(sys.argv[1]))  # {number}")
        homes.add(re.search(r"KeyError: '(.*)'", rewards.judge(files(tells))["verdict"]["message"])[1])
    assert len(homes) == 1
