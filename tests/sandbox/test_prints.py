"""The capture of a candidate's prints, in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path

WORKER = Path(__file__).resolve().parents[2] / "sandbox/worker"

PROGRAM = """
import ctypes, json, os, sys, time
from prints import Prints
path, report = sys.argv[1], os.fdopen(os.dup(1), "w")
prints, libc = Prints(path), ctypes.PyDLL(None)  # As in a launch, the interpreter's lock stays held.
print("from Python"); libc.printf(b"from C \\xff\\n"); print("an error", file=sys.stderr)
calls = [prints.take(), prints.take()]
print("first")
libc.printf(b"%*s", 20_000_000, b"")
deadline = time.monotonic() + 60
while os.stat(path).st_size > 2**20 and time.monotonic() < deadline:
    libc.usleep(10_000)
size = os.stat(path).st_size
print("x" * 9000, "last")
json.dump([size, *calls, prints.take()], report); report.flush()
libc.printf(b"before the crash"); os.kill(os.getpid(), 9)
"""


def test_prints_are_kept_by_the_call_within_bounds_and_outlast_a_crash(tmp_path):
    file = tmp_path / "printed.txt"
    done = subprocess.run([sys.executable, "-uBc", PROGRAM, file], cwd=WORKER, capture_output=True, check=False)
    size, first, silent, flood = json.loads(done.stdout)
    assert (first, silent) == ("from Python\nfrom C \ufffd\nan error\n", "")
    assert size <= 2**20
    assert (flood[:6], flood[-6:], len(flood) < 4096, "left out" in flood) == ("first\n", " last\n", True, True)
    assert (file.read_text(), done.stderr) == ("before the crash", b"")
