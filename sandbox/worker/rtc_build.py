"""Compiles an RTC candidate with no device, and runs none of its code."""

from __future__ import annotations

import ast
import re
import runpy
import sys
from pathlib import Path

DOES_NOT_COMPILE = 3
TOOLKIT_IS_OLD = 4


def find_name_expressions(model: bytes, source: str) -> list[str]:
    """The model's strings that name a kernel in full, as "Kernel::add<float>" does.

    A template shows most of its errors only when it is instantiated, and they should not wait for a device.
    """
    kernels = set(re.findall(r"__global__[^;{]*?\bvoid\s+(\w+)\s*\(", source))
    nodes = ast.walk(ast.parse(model, "model_new_ascendc.py"))
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    matches = (re.fullmatch(r"(?:\w*::)*(\w+)<[\w\s:,<>-]+>", string) for string in strings)
    return sorted(match[0] for match in matches if match and match[1] in kernels)


def main() -> None:
    tree = Path(sys.argv[1])
    source = tree / "kernel" / "kernel.asc"
    launcher = runpy.run_path(str(tree / "ascend_rtc.py"))  # The judge put its own copy there.
    try:
        model = (tree / "model_new_ascendc.py").read_bytes()
        expressions = find_name_expressions(model, source.read_text(encoding="utf-8", errors="replace"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        print(f"model_new_ascendc.py cannot be parsed: {error}")
        sys.exit(DOES_NOT_COMPILE)
    try:
        launcher["Program"](source).precompile(expressions)
    except launcher["RtcCompileError"] as error:
        print(error)
        sys.exit(TOOLKIT_IS_OLD if isinstance(error, launcher["RtcOldToolkitError"]) else DOES_NOT_COMPILE)


if __name__ == "__main__":
    main()
