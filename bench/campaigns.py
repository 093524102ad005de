"""What the benches of campaigns share: a scratch user, with a benchmark of identical operators."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OPSMITH_BUILD", ROOT / "build")).resolve()
sys.path.insert(0, str(ROOT / "examples"))
COPY_THE_EXAMPLE = 'cp -r "$HOME"/.claude/skills/ascendc-kernel/example/* .'
OPERATOR = """
import torch
class Model(torch.nn.Module):
    def forward(self, x, slope):
        return torch.nn.functional.leaky_relu(x, slope)
def get_input_groups():
    return [[torch.randn(1000), 0.1]]
"""


class User:
    def __init__(self, folder: Path, operators: int) -> None:
        self.folder = folder
        self.started: list[subprocess.Popen[str]] = []
        (folder / "benchmark/level1").mkdir(parents=True)
        for number in range(1, operators + 1):
            (folder / f"benchmark/level1/{number}_Leaky.py").write_text(OPERATOR)

    def start(self, *arguments: object, piped: bool = False) -> subprocess.Popen[str]:
        environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.folder),
            "OPSMITH_CACHE": str(BUILD / "cache"),
            "OPSMITH_PYTHON": os.environ.get("OPSMITH_PYTHON", ""),
            "ANTHROPIC_API_KEY": "made-up-key",
        }
        command = [str(BUILD / "opsmith"), *map(str, arguments)]
        output = subprocess.PIPE if piped else subprocess.DEVNULL
        self.started.append(subprocess.Popen(command, env=environment, cwd=self.folder, stdout=output, text=True))
        return self.started[-1]

    def run(self, *flags: object, output: str = "out", piped: bool = False) -> subprocess.Popen[str]:
        usual = ["--benchmark-dir", "benchmark", "--level", 1, "--backend", "emulator", "--output", output]
        return self.start("run", *usual, *flags, piped=piped)

    def serve(self) -> subprocess.Popen[str]:
        daemon = self.start("serve", piped=True)
        assert daemon.stdout is not None and "listens" in daemon.stdout.readline()
        return daemon

    def status(self, *arguments: object) -> Any:
        return json.loads(self.start("status", "--json", *arguments, piped=True).communicate()[0])

    def operators(self, output: str = "out") -> list[Any]:
        results = self.folder / output / "results.json"
        return list(json.loads(results.read_text())["operators"]) if results.exists() else []


@contextlib.contextmanager
def scratch_user(operators: int) -> Iterator[User]:
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        user = User(Path(name), operators)
        try:
            yield user
        finally:
            for process in user.started:
                process.terminate()
                process.wait()
