"""Measures the reward service: its speed beside `opsmith eval`, a burst of requests, and kills of the daemon.

Usage: rewards.py speed [KERNELS] | burst [REQUESTS] | kills [REQUESTS]. The target for speed is 5 times.
"""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import random
import re
import secrets
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from campaigns import ROOT, User, scratch_user

OPERATOR = "level1/2_Silu"
SOLUTION = ROOT / "examples/solutions/2_Silu"
GROUP_SIZE = 8
CORES = len(os.sched_getaffinity(0))


def new_sources(changed: tuple[str, ...]) -> dict[str, str]:
    files = {str(path.relative_to(SOLUTION)): path.read_text() for path in SOLUTION.rglob("*") if path.is_file()}
    for name in changed:
        files[name] += f"{'#' if name.endswith('.py') else '//'} {secrets.token_hex(8)}\n"
    return files


class Daemon:
    def __init__(self, user: User) -> None:
        self.user = user
        self.port = 0
        shutil.copytree(ROOT / "examples/benchmark", user.folder / "benchmark", dirs_exist_ok=True)
        self.start()

    def start(self) -> None:
        flags = ["--http", self.port, "--benchmark-dir", "benchmark", "--backend", "emulator"]
        self.process = self.user.start("serve", *flags, piped=True)
        assert self.process.stdout
        page = next(found for line in self.process.stdout if (found := re.search(r":(\d+)/\?token=(\w+)", line)))
        self.port, self.token = int(page[1]), page[2]

    def judge(self, **body: Any) -> Any:
        """One try, which raises unless it gets a reward."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            text = json.dumps({"operator": OPERATOR, **body})
            connection.request("POST", "/api/v1/judgements", text, {"Authorization": f"Bearer {self.token}"})
            response = connection.getresponse()
            if response.status != 200:
                raise ConnectionError(response.read())
            return json.load(response)

    def peak_megabytes(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) * 1024 / 1e6


def evaluate(user: User, files: dict[str, str]) -> None:
    folder = user.folder / secrets.token_hex(8)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    flags = ["--solution", folder, "--checks", "thorough", "--backend", "emulator", "--npu", next_device()]
    assert user.start("eval", f"benchmark/{OPERATOR}.py", *flags).wait() == 0


def next_device() -> int:
    """So that evals seldom wait for one another's emulated device."""
    return random.randrange(1000)


def speed(user: User, count: int) -> bool:
    daemon = Daemon(user)
    is_met = True

    def judge(number: int, files: dict[str, str], run: str) -> None:
        assert daemon.judge(files=files, group=f"{run} {number // GROUP_SIZE}")["verdict"]["status"] == "PASSED"

    with ThreadPoolExecutor(2 * CORES) as pool:
        list(pool.map(lambda number: judge(0, new_sources(("kernel/silu.cpp",)), "warming up"), range(2 * CORES)))
    for label, changed in (
        ("new kernels", ("kernel/silu.cpp",)),
        ("and new bindings", ("kernel/silu.cpp", "kernel/pybind11.cpp")),
    ):
        start = time.monotonic()
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(evaluate, [user] * count, [new_sources(changed) for _ in range(count)]))
        middle = time.monotonic()
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(judge, range(count), [new_sources(changed) for _ in range(count)], [label] * count))
        by_eval, by_service = 60 * count / (middle - start), 60 * count / (time.monotonic() - middle)
        print(f"{label}: {by_service:.0f} a minute, and {by_eval:.0f} by eval: {by_service / by_eval:.1f} times")
        is_met &= by_service >= 5 * by_eval
    return is_met


def burst(user: User, count: int) -> bool:
    """Each request is judged on its own, and holds its connection until then."""
    daemon = Daemon(user)
    padding = {"notes.txt": "A model's thoughts. " * 1500}

    def status(number: int) -> str:
        files = {**new_sources(("model_new_ascendc.py",)), **padding}
        try:
            return str(daemon.judge(files=files, group=str(number // 64))["verdict"]["status"])
        except OSError as failure:
            return f"lost: {failure}"

    with ThreadPoolExecutor(count) as pool:
        statuses = Counter(pool.map(status, range(count)))
    print(f"{dict(statuses)}; the daemon's peak was {daemon.peak_megabytes():.0f} MB (target 300)")
    return statuses["PASSED"] == count and daemon.peak_megabytes() < 300


def kills(user: User, count: int) -> bool:
    daemon = Daemon(user)
    bodies: list[Any] = [{"id": str(n), "files": new_sources(("model_new_ascendc.py",))} for n in range(count)]

    def retrying(body: Any) -> Any:
        while True:
            with contextlib.suppress(OSError, http.client.HTTPException):
                return daemon.judge(**body)
            time.sleep(0.2)

    killed = 0
    with ThreadPoolExecutor(count) as pool:
        answers = [pool.submit(retrying, body) for body in bodies]
        while not all(answer.done() for answer in answers):
            with contextlib.suppress(subprocess.TimeoutExpired):
                daemon.process.wait(random.uniform(0.1, 12))
            daemon.process.kill()
            daemon.process.wait()
            killed += 1
            daemon.start()
    wrong = sum(answer.result()["verdict"]["status"] != "PASSED" for answer in answers)
    changed = sum(answer.result() != daemon.judge(**body) for answer, body in zip(answers, bodies))
    print(f"{killed} kills: of {count} rewards, {wrong} are wrong or null, and {changed} changed when asked for again")
    return not wrong and not changed


def main() -> int:
    measure, usual = {"speed": (speed, 32), "burst": (burst, 1024), "kills": (kills, 64)}[sys.argv[1]]
    with scratch_user(0) as user:
        return 0 if measure(user, int(sys.argv[2]) if len(sys.argv) > 2 else usual) else 1


if __name__ == "__main__":
    sys.exit(main())
