"""Measures what the recording of a 150-turn Claude Code run takes on disk, against the bytes that it sent.

Usage: python3 bench/recording_size.py [BUILD]

The real Claude Code runs in a campaign. A scripted model has it write and read this project's own sources, a new piece
each turn, so that no message repeats another and all compress as code does.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "examples"))
from messages_server import Reply, Request, serve  # noqa: E402

TURNS = 150
TARGET = 100
PIECE = 2400  # With Claude Code's own additions, the last request comes to about 480 kB.


def main() -> int:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build").resolve()
    code = "".join(path.read_text() for path in sorted((ROOT / "sandbox/emulator").rglob("*.[ch]pp")))
    sizes: list[int] = []

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "shown").mkdir()
        (folder / "shown/code.txt").write_text(code)

        def model(request: Request) -> Reply:
            sizes.append(int(request.headers["content-length"]))
            start = request.turn * PIECE
            if request.turn + 1 == TURNS:
                return Reply("Done.")
            thinking, piece = code[start : start + 400], code[start + 400 : start + PIECE]
            if request.turn % 2 == 0:
                return Reply(
                    "Writing.", thinking, [("Bash", {"command": f"cat >f{request.turn} <<'END'\n{piece}\nEND"})]
                )
            command = f"tail -c +{start + 400} {folder}/shown/code.txt | head -c {len(piece)}"
            return Reply("Reading.", thinking, [("Bash", {"command": command})])

        environment = {"PATH": "/usr/bin:/bin", "HOME": name, "ANTHROPIC_API_KEY": "made-up"}
        environment["OPSMITH_CACHE"] = str(build / "cache")
        environment["OPSMITH_PYTHON"] = os.environ.get("OPSMITH_PYTHON", str(build / "python/bin/python3"))
        with serve(model) as url:
            command = [build / "opsmith", "run", "--benchmark-dir", ROOT / "examples/benchmark", "--level", "1"]
            command += ["--ids", "1", "--rounds", "1", "--backend", "emulator", "--output", folder / "out"]
            command += ["--claude-bin", build / "tools/node_modules/.bin/claude", "--expose", folder / "shown"]
            command += ["--model", "scripted", "--base-url", url]
            subprocess.run(list(map(str, command)), env=environment, cwd=folder, check=True, capture_output=True)
        stored = sum(path.stat().st_size for path in folder.glob("out/.opsmith/recording.db*"))

    ratio = sum(sizes) / stored
    print(json.dumps({"requests": len(sizes), "last": sizes[-1], "sent": sum(sizes), "stored": stored}))
    print(f"1/{ratio:.0f} of the requests' bytes; the target is 1/{TARGET}")
    return 0 if len(sizes) == TURNS and ratio >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
