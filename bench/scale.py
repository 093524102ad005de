"""The daemon with 200 agents at once, and with 1,000 and 10,000 operators queued.

Memory is that of the daemon and the campaign's process, without the jails. The targets are 300 MB, 100 ms for `status`,
and ratios of at most 10.
"""

from __future__ import annotations

import re
import resource
import statistics
import time
from pathlib import Path

from campaigns import User, scratch_user


def peak_mb(user: User) -> float:
    status = user.status()
    pids = [status["daemon"]["pid"], status["campaigns"][0]["pid"]]
    return sum(int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) for pid in pids) / 1000


def status_ms(user: User, *arguments: str) -> dict[str, float]:
    """The medians of its time and of its CPU time, which load changes less."""
    times, cpu_times = [], []
    for _ in range(9):
        start, cpu_start = time.perf_counter(), ended_children_cpu_seconds()
        assert user.start("status", *arguments).wait() == 0
        times.append(1000 * (time.perf_counter() - start))
        cpu_times.append(1000 * (ended_children_cpu_seconds() - cpu_start))
    name = " ".join(["status", *arguments])
    return {f"ms for {name}": statistics.median(times), f"CPU ms for {name}": statistics.median(cpu_times)}


def ended_children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(operators: int, agents: int) -> dict[str, float]:
    with scratch_user(operators) as user:
        user.serve()
        start = time.perf_counter()
        flags = ["--ids", "all", "--jobs", agents, "--agent-command", "touch here; sleep 9999", "--stall-timeout", 0]
        assert user.run(*flags, "--detach").wait() == 0
        seconds = time.perf_counter() - start
        while len(list(user.folder.glob("out/.opsmith/attempts/*/workspace/here"))) < agents:
            time.sleep(0.5)
        figures = {
            "s to submit": seconds,
            "MB": peak_mb(user),
            **status_ms(user),
            **status_ms(user, "out"),
            **status_ms(user, "out", "--json"),
        }
    print(
        f"{operators} operators, {agents} at once:", ", ".join(f"{value:.1f} {name}" for name, value in figures.items())
    )
    return figures


def main() -> None:
    few, many = measure(1000, 1), measure(10_000, 1)
    print("ratios:", ", ".join(f"{many[name] / few[name]:.1f} ({name})" for name in few))
    measure(200, 200)


if __name__ == "__main__":
    main()
