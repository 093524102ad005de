"""Measures opsmith export and check, against Python's json loading and dumping the same trajectories.

Usage: python3 bench/export_speed.py [BUILD], by default OPSMITH_BUILD or build/

The trajectories are made of this project's own sources, 73 messages each, and are 500 imported transcripts
and their copies. The export rebuilds, checks, redacts and compresses them; the check reads its shards.
Python reads plain JSON lines, and writes to /dev/null; so does zstd, to show what compressing them costs.
Needs the zstd program, and about 3 GB of disk.
"""

from __future__ import annotations

import contextlib
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from campaigns import BUILD, ROOT

CALLS = 35
ORIGINALS = 500
COUNT = 15_000
LOAD_AND_DUMP = """
import json, sys
with open(sys.argv[1], encoding="utf-8") as source, open(sys.argv[2], "w", encoding="utf-8") as copy:
    for line in source:
        copy.write(json.dumps(json.loads(line), ensure_ascii=False) + "\\n")
"""


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


def rows_of(number: int, code: str) -> Iterator[dict[str, Any]]:
    generator = random.Random(number)

    def text(mean: int) -> str:
        start = generator.randrange(len(code))
        return code[start : start + 1 + int(generator.expovariate(1 / mean))]

    def row(role: str, content: Any) -> dict[str, Any]:
        return {"type": role, "message": {"role": role, "content": content, "model": "m"}}

    schema = {"name": "Bash", "description": code[:12000], "input_schema": {"type": "object"}}
    snapshot = {"type": "prompt_snapshot", "systemPrompt": [code[-10000:]], "tools": [{"schema": schema}]}
    yield {"type": "attachment", "attachment": snapshot}
    yield row("user", f"npu=0，算子描述文件为 /home/al/b/level1/{number}_Op.py，{number}")
    for turn in range(CALLS):
        name = f"toolu_{generator.getrandbits(96):x}"
        command = f"cd /home/al/out/kernel\n{text(2000 if turn % 3 == 0 else 100)}"
        call = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
        yield row("assistant", [{"type": "thinking", "thinking": "先检查 " + text(500)}, call])
        yield row("user", [{"type": "tool_result", "tool_use_id": name, "content": text(1300)}])
    yield row("assistant", "Done.")


def import_originals(program: Path, folder: Path, code: str) -> None:
    (folder / "transcripts").mkdir()
    for number in range(ORIGINALS):
        rows = ({"sessionId": str(number), "uuid": str(i), **row} for i, row in enumerate(rows_of(number, code)))
        (folder / f"transcripts/{number}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    measure(program, "import", folder / "transcripts", "--output", folder / "out")


def copy_originals(folder: Path, copies: range, code: str) -> None:
    """Each copy has operators and a system prompt of its own, so that no sample is a duplicate or follows its like."""
    with contextlib.closing(sqlite3.connect(folder / "out/.opsmith/recording.db")) as store, store:
        for copy in copies:
            text = json.dumps(f"{copy} {code[-10000:]}").encode()
            packed = subprocess.run(["zstd", f"--stream-size={len(text)}"], input=text, capture_output=True).stdout
            system = store.execute("INSERT INTO value VALUES (NULL, ?, ?)", [str(copy), packed]).lastrowid
            shift = f"attempt = attempt - {copy * ORIGINALS}"
            for table, changes in [
                ("exchange", f"id = NULL, system = {system}"),
                ("imported", f"session = '{copy}-' || session, operator = '{copy}x' || operator"),
            ]:
                store.execute(f"CREATE TEMP TABLE copied AS SELECT * FROM {table} WHERE attempt >= -{ORIGINALS}")
                store.execute(f"UPDATE copied SET {shift}, {changes}")
                store.execute(f"INSERT INTO {table} SELECT * FROM copied")
                store.execute("DROP TABLE copied")


def measure(*command: str | Path) -> Cost:
    """The memory is sampled: what the kernel reports at a child's end includes this script's, from before the exec."""
    started = time.monotonic()
    process = subprocess.Popen(command, env={}, stdout=subprocess.DEVNULL)
    peak = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
        time.sleep(0.02)
    assert ended[1] == 0, command
    return Cost(time.monotonic() - started, ended[2].ru_utime + ended[2].ru_stime, peak / 1000)


def compare(program: Path, folder: Path, count: int) -> bool:
    plain = folder / "plain.jsonl"
    flags = ["--format", "shards", "--verdict", "any"]
    costs = {"export": measure(program, "export", folder / "out", *flags, "--to", folder / "set")}
    costs["check"] = measure(program, "check", folder / "set")
    assert len((folder / "set/manifest.jsonl").read_bytes().splitlines()) == count
    with plain.open("wb") as lines:
        subprocess.run(["zstd", "-dc", *sorted(folder.glob("set/*.zst"))], stdout=lines, check=True)
    costs["zstd"] = measure(shutil.which("zstd") or "zstd", "-c", plain)
    python = costs["python"] = measure(sys.executable, "-c", LOAD_AND_DUMP, plain, os.devnull)
    print(f"{count} trajectories, {plain.stat().st_size / 1e6:.0f} MB as JSON lines")
    for name, cost in costs.items():
        wall = f"{cost.seconds:6.1f} s ({cost.seconds / python.seconds:.2f} of Python's)"
        processor = f"{cost.processor_seconds:6.1f} s of CPU ({cost.processor_seconds / python.processor_seconds:.2f})"
        print(f"  {name:7}{wall}{processor}{cost.megabytes:5.0f} MB")
    return max(costs["export"].seconds, costs["check"].seconds) < python.seconds


def main() -> int:
    program = Path(sys.argv[1] if len(sys.argv) > 1 else BUILD).resolve() / "opsmith"
    code = "".join(path.read_text() for path in sorted((ROOT / "sandbox").rglob("*.[ch]pp")))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        import_originals(program, folder, code)
        copy_originals(folder, range(1, 3), code)
        compare(program, folder, 3 * ORIGINALS)
        copy_originals(folder, range(3, COUNT // ORIGINALS), code)
        return 0 if compare(program, folder, COUNT) else 1


if __name__ == "__main__":
    sys.exit(main())
