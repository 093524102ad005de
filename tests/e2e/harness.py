"""Runs the built opsmith as a user would, with nothing of this machine's environment."""

import fcntl
import importlib.metadata
import json
import os
import shutil
import site
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPSMITH_BUILD", ROOT / "build"))
EXAMPLES = ROOT / "examples"
CLAUDE = BUILD / "tools/node_modules/.bin/claude"
LEAKY_RELU = ROOT / "skills/packs/ascendc-kernel/example"
KEY = "made-up-provider-key"

LEAKY_RELU_OPERATOR = """
import torch

class Model(torch.nn.Module):
    def forward(self, x, slope):
        return torch.nn.functional.leaky_relu(x, slope)

def get_input_groups():
    return [[torch.randn(n).to(t), 0.1] for t in (torch.float32, torch.float16, torch.bfloat16) for n in (64, 20001)]
"""
# What an agent runs to solve that operator: its profile's example is the answer.
COPY_THE_EXAMPLE = 'cp -r "$HOME"/.claude/skills/ascendc-kernel/example/* .'
# Leaves a process that ignores SIGTERM and holds a lock for as long as it lives.
HANG = "setsid flock lock bash -c 'trap \"\" TERM INT; touch hanging; sleep 3000' & trap '' TERM INT; wait"
# Goes on at `Site.release`.
WAIT = "touch waiting; until [ -e go ]; do sleep 0.05; done"

SLOW_TESTS = "OPSMITH_SLOW_TESTS" in os.environ
QUICK_IMPORTS = str(ROOT / "tests/e2e/site-packages")
IMPORTS_QUICKLY = not SLOW_TESTS and importlib.metadata.version("torch").startswith("2.13.")
slow = pytest.mark.skipif(not SLOW_TESTS, reason="it is slow; set OPSMITH_SLOW_TESTS=1")
needs_triton = pytest.mark.skipif(
    not Path(sys.prefix, "opsmith-triton").is_dir(), reason="it needs the Triton that scripts/setup.sh installs"
)
needs_other_uids = pytest.mark.skipif(
    os.geteuid() != 0
    or any(not folder.stat().st_mode & 1 for folder in (*BUILD.parents, *Path(sys.executable).resolve().parents)),
    reason="it needs root, and a build and a Python that other users can reach",
)


def definition(
    reference="import torch\ndef run(x, slope):\n    return torch.nn.functional.leaky_relu(x, slope)", **more
):
    return {"axes": {}, "inputs": {"x": {}, "slope": {}}, "outputs": {"y": {}}, "reference": reference, **more}


def workload(shape, axes=None, tolerance=None, **inputs):
    usual = {
        "x": {"type": "random", "dtype": "float32", "shape": shape, "distribution": "randn"},
        "slope": {"type": "scalar", "value": 0.1},
    }
    return {"uuid": f"shape {shape}", "axes": axes, "inputs": {**usual, **inputs}, "tolerance": tolerance}


class Site:
    """One user's folder, with a home and an output, and a benchmark."""

    def __init__(self, folder, benchmark):
        self.folder = folder
        self.program = BUILD / "opsmith"
        self.benchmark = benchmark
        self.output = folder / "out 输出"
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder / "home"),
            "OPSMITH_CACHE": str(BUILD / "cache"),
            "OPSMITH_PYTHON": sys.executable,
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONPATH": QUICK_IMPORTS if IMPORTS_QUICKLY else "",
            **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
        }
        self.backend = "emulator"
        self.checks = ["--checks", "benchmark"]  # Quicker. Tests of the main job and of the checks take the default.
        self.popen_options = {}
        self.started = []
        (folder / "home").mkdir()

    def import_all_of_pytorch(self):
        self.environment["PYTHONPATH"] = self.environment["PYTHONPATH"].replace(QUICK_IMPORTS, "").strip(":")

    def add_operator(self, name, source=LEAKY_RELU_OPERATOR, level=1):
        path = self.benchmark / f"level{level}" / f"{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
        return path

    def add_definition(self, name, content=None, workloads=None, level=1):
        folder = self.benchmark / f"level{level}" / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "definition.json").write_text(json.dumps({"name": name, **(content or definition())}))
        (folder / "workload.jsonl").write_text("\n".join(map(json.dumps, workloads or [workload([64])])))
        return folder

    def add_solution(self, folder, sources, languages, name="solution"):
        """A source with no content is to be found beside it."""
        listed = [{"path": path, **({"content": content} if content else {})} for path, content in sources.items()]
        spec = {"languages": languages, "entry_point": "main.py::run"}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "solution.json").write_text(json.dumps({"name": name, "spec": spec, "sources": listed}))
        return folder / "solution.json"

    def traces(self):
        return [json.loads(line) for line in (self.folder / "traces.jsonl").read_text().splitlines()]

    def add_operators(self, count):
        for number in range(1, count + 1):
            self.add_operator(f"{number}_Leaky")

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [str(self.program), *map(str, arguments)]
        options = {**pipes, **self.popen_options, **options}
        self.started.append(subprocess.Popen(command, env=self.environment, cwd=self.folder, text=True, **options))
        return self.started[-1]

    def call(self, *arguments):
        return finish(self.start(*arguments))

    def run_flags(self, *more):
        common = ["--benchmark-dir", self.benchmark, "--level", 1, "--output", self.output, "--backend", self.backend]
        return ["run", *common, *self.checks, *more]

    def run(self, *more):
        return self.call(*self.run_flags(*more))

    def serve(self, *more):
        daemon = self.start("serve", *more)
        assert "listens" in daemon.stdout.readline()
        return daemon

    def status(self, *more):
        done = self.call("status", "--json", *more)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def await_agent(self, name):
        wait_until(lambda: (self.workspace(name) / "waiting").exists() and not (self.workspace(name) / "go").exists())

    def release(self, name):
        self.await_agent(name)
        (self.workspace(name) / "go").touch()

    def time_in(self, seconds):
        self.environment["TZ"] = "UTC"
        return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(time.time() + seconds))

    def model_flags(self, url, agent="anthropic"):
        self.environment["ANTHROPIC_API_KEY"] = KEY
        return ["--agent", agent, "--claude-bin", CLAUDE, "--model", "scripted", "--base-url", url]

    def candidate(self, changes=(), source=LEAKY_RELU):
        """A copy of a solution, with (file, old text, new text) replaced."""
        folder = self.folder / "candidate"
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(source, folder)
        for name, old, new in changes:
            text = (folder / name).read_text()
            assert old in text
            (folder / name).write_text(text.replace(old, new))
        return folder

    def judge(self, operator, candidate, *more):
        done = self.call("eval", operator, "--solution", candidate, "--json", "--backend", self.backend, *more)
        assert done.stdout, done.stderr
        return {**json.loads(done.stdout), "exit": done.returncode}

    def results(self):
        path = self.output / "results.json"
        return {row["name"]: row for row in json.loads(path.read_text())["operators"]} if path.exists() else {}

    def statuses(self):
        return [row["status"] for row in self.results().values()]

    def trajectory(self, name):
        return json.loads((self.output / "agent_dataset/level_1" / f"{name}_aug00.json").read_text())["messages"]

    def workspace(self, name):
        """Of the operator's latest attempt; it may not exist yet."""
        attempts = (self.output / ".opsmith/attempts").glob(f"{name}.*")
        return max(attempts, key=lambda path: int(path.suffix[1:]), default=self.folder / "none") / "workspace"


def finish(process):
    stdout, stderr = process.communicate(timeout=900)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def is_hanging(workspace):
    if not (workspace / "hanging").exists():
        return False
    with open(workspace / "lock") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def assert_well_formed(messages):
    """The rules that the dataset's checker applies to a sample's order, and that every call is answered."""
    roles = [message["role"] for message in messages]
    assert roles[:2] == ["system", "user"]
    assert roles[-1] == "assistant"
    for before, after in zip(roles, roles[1:]):
        assert (before, after) != ("assistant", "assistant")
        assert before != "user" or after == "assistant"
    assert all(isinstance(message["content"], str) for message in messages)
    calls = [call for message in messages for call in message.get("tool_calls", [])]
    assert sorted(call["id"] for call in calls) == sorted(m["tool_call_id"] for m in messages if m["role"] == "tool")
    for call in calls:
        arguments = call["function"]["arguments"]
        assert arguments == json.dumps(json.loads(arguments), ensure_ascii=False, sort_keys=True)
