"""Kills the daemon at random moments, and counts what was lost, repeated or left running. Each must be 0.

Usage: kills.py [KILLS], by default 100. The built-in agent talks to a scripted model.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from campaigns import COPY_THE_EXAMPLE, User, scratch_user
from messages_server import Reply, Request, serve

PR_SET_CHILD_SUBREAPER = 36
LONGEST_LIFE = 6


def survivors() -> int:
    """Orphans are ours, as the subreaper."""
    deadline = time.monotonic() + 10
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                time.sleep(0.01)
        return len(Path(f"/proc/self/task/{os.getpid()}/children").read_text().split())
    return 0


class Tally:
    def __init__(self) -> None:
        self.finished: dict[str, Any] = {}
        self.faults = Counter({"lost": 0, "repeated": 0, "left running": 0})

    def model(self, request: Request) -> Reply:
        self.faults["repeated"] += re.findall(r"the operator (\w+)", request.user_text)[0] in self.finished
        time.sleep(0.2)
        if "copied" in str([message for message in request.body["messages"] if message["role"] == "user"]):
            return Reply("Done.")
        return Reply(calls=[("Bash", {"command": f"sleep 0.3; {COPY_THE_EXAMPLE} && echo copied"})])

    def look(self, user: User) -> None:
        now = {op["name"]: op["verdict"] for op in user.operators() if op["status"] not in ("PENDING", "RUNNING")}
        for name, verdict in self.finished.items():
            files = [f"{name}/kernel/leaky_relu.cpp", f"agent_dataset/level_1/{name}_aug00.json"]
            self.faults["lost"] += now.get(name) != verdict or not all(
                (user.folder / "out" / f).exists() for f in files
            )
        self.finished.update(now)


def main() -> int:
    kills = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    dice, tally = random.Random(1), Tally()
    with scratch_user(kills) as user, serve(tally.model) as url:
        flags = ["--ids", "all", "--npu-list", "0,1", "--jobs", 2, "--agent", "anthropic", "--model", "scripted"]
        flags += ["--base-url", url, "--strict"]
        during_work = 0
        for _ in range(kills):
            daemon, follower = user.serve(), user.run(*flags)
            time.sleep(dice.uniform(0, LONGEST_LIFE))
            during_work += follower.poll() is None
            for process in (follower, daemon):
                process.kill()
                process.wait()
            tally.faults["left running"] += survivors()
            tally.look(user)
        between_kills = len(tally.finished)
        exit_code = user.run(*flags).wait()
        tally.look(user)
        tally.faults["repeated"] += len(list(user.folder.glob("out/.opsmith/attempts/*"))) - kills
    print(f"{during_work} kills during work, between which {between_kills} operators finished; then exit {exit_code}")
    print(", ".join(f"{count} {fault}" for fault, count in tally.faults.items()))
    return 1 if exit_code or any(tally.faults.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
