"""Fails on an include that points up the rooms of docs/architecture.md."""

from __future__ import annotations

import re
import sys
from pathlib import Path

ROOMS = ["daemon", "agents", "trajectories", "skills", "sandbox", "base"]


def upward_includes(root: Path) -> list[str]:
    found = []
    for height, room in enumerate(ROOMS[1:], 1):
        above = re.compile(rf'\s*#\s*include\s*["<](\.\./)*({"|".join(ROOMS[:height])})/')
        for path in sorted(path for path in (root / room).rglob("*") if path.suffix in (".cpp", ".hpp", ".h")):
            lines = enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
            found += [f"{path.relative_to(root)}:{number}: {line}" for number, line in lines if above.match(line)]
    return found


if __name__ == "__main__":
    includes = upward_includes(Path(sys.argv[1]))
    sys.exit("\n".join(["These includes point up:", *includes]) if includes else 0)
