"""Pipes a 1 GB log into opsmith diagnose, and compares its time with grep's and its memory with a small log's.

Usage: diagnose_speed.py [BUILD_FOLDER]
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LINE = "[{}] RUNTIME(4711,python3):2026-05-11-04:51:23.645.{} [stream.cc:115] task {} was submitted to stream 2\n"
MEGABYTE = "".join(LINE.format("INFO" if n % 100 else "ERROR", n % 1000, n) for n in range(10_000)).encode()[: 10**6]
FAULT = b"\nerrorStr: VEC instruction error: the ub address out of bounds.\n"


def measure(command: list[str], megabytes: int) -> tuple[float, int]:
    """CPU seconds, and the peak of resident memory in MiB."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, env={"HOME": home})
        assert process.stdin
        for _ in range(megabytes):
            process.stdin.write(MEGABYTE)
        process.stdin.write(FAULT)
        process.stdin.flush()
        peak = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        process.stdin.close()
        usage = os.wait4(process.pid, 0)[2]
        output.seek(0)
        assert b"ub address out of bounds" in output.read()
    return usage.ru_utime + usage.ru_stime, peak // 1024


def main() -> None:
    diagnose = [str(Path(sys.argv[1] if sys.argv[1:] else ROOT / "build") / "opsmith"), "diagnose"]
    small_seconds, small_peak = measure(diagnose, 1)
    seconds, peak = measure(diagnose, 1000)
    grep_seconds, _ = measure(["grep", "-iE", "errorStr|fail|exception"], 1000)
    print(f"1 MB: {small_seconds:.2f} s, {small_peak} MiB")
    print(f"1 GB: {seconds:.1f} s, {seconds / grep_seconds:.1f} times grep's for three words; {peak} MiB")


if __name__ == "__main__":
    main()
