"""Runs clang-tidy on every C++ source, and skips those that have passed before with the same inputs.

Usage: run_clang_tidy.py BUILD_FOLDER, after a build with the tests on.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from_root = Path(__file__).resolve().parent.parent.joinpath
CLANG_TIDY = "clang-tidy-19"


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=from_root()).stdout


@functools.lru_cache(maxsize=None)
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def inputs_of_compiled_sources(build: Path) -> dict[Path, list[Path]]:
    """Ninja lists each object's source first, then the headers that went into it."""
    inputs = {}
    for entry in output_of("ninja", "-C", str(build), "-t", "deps").split("\n\n"):
        paths = [(build / line.strip()).resolve() for line in entry.splitlines() if line.startswith(" ")]
        if paths and all(path.exists() for path in paths):
            inputs[paths[0]] = paths
    return inputs


def flags_for_candidate_code(build: Path) -> list[str]:
    """Bindings and the npu device are compiled by opsmith, not by CMake, so no compile command lists them."""
    flags_file = build / "pytorch_flags.json"
    subprocess.run([sys.executable, from_root("sandbox/worker/build_flags.py"), flags_file], check=True)
    return ["-std=c++17", f"-I{from_root('sandbox/emulator/include')}", *json.loads(flags_file.read_text())["compile"]]


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    passed = build / "clang-tidy-passed"
    passed.mkdir(exist_ok=True)
    version = output_of(CLANG_TIDY, "--version").encode()
    compiled = inputs_of_compiled_sources(build)
    candidate_flags = flags_for_candidate_code(build)
    emulator_headers = sorted(path for path in from_root("sandbox/emulator/include").rglob("*") if path.is_file())

    def check(source: Path) -> bool:
        command = [CLANG_TIDY, "--quiet", "-p", str(build), str(source)]
        inputs = compiled.get(source)
        if inputs is None:
            if '#include "aclrtlaunch_' in source.read_text(encoding="utf-8"):
                return True  # That header exists only while the judge builds the candidate.
            inputs = [source, *sorted(source.parent.glob("*.h")), *emulator_headers]
            command += ["--", *candidate_flags]
            if "<<<" in source.read_text(encoding="utf-8"):
                command += ["-x", "cuda", "--cuda-host-only", "-nocudainc", "-nocudalib"]
        key = hashlib.sha256(version + " ".join(command).encode())
        for path in [from_root(".clang-tidy"), *inputs]:
            key.update(digest_of(path))
        if (passed / key.hexdigest()).exists():
            return True
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        if result.returncode == 0:
            (passed / key.hexdigest()).touch()
        else:
            print(result.stdout, flush=True)
        return result.returncode == 0

    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.cpp").split("\0")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, [from_root(name) for name in names if name]))
    print(f"clang-tidy: {results.count(True)} files clean, {results.count(False)} not")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
