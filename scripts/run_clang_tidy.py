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

ROOT = Path(__file__).resolve().parent.parent
EMULATOR_HEADERS = ROOT / "sandbox/emulator/include"
CLANG_TIDY = "clang-tidy-22"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout


@functools.lru_cache(maxsize=None)
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def inputs_of_compiled_sources(build: Path) -> dict[Path, list[Path]]:
    """Ninja lists each object's source first, then the headers that went into it."""
    resolve = functools.lru_cache(maxsize=None)(lambda name: (build / name).resolve())
    inputs = {}
    for entry in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        paths = [resolve(line.strip()) for line in entry.splitlines() if line.startswith(" ")]
        if paths and all(path.exists() for path in paths):
            inputs[paths[0]] = paths
    return inputs


def precompile_pytorch(folder: Path, flags: list[str]) -> Path:
    """Its headers take most of a binding's time."""
    precompiled = folder / f"torch-{hashlib.sha256(' '.join(flags).encode()).hexdigest()[:16]}.pch"
    header = ROOT / "sandbox/emulator/precompiled.hpp"
    if not precompiled.exists() or precompiled.stat().st_mtime < header.stat().st_mtime:
        output_of("clang++-22", "-w", "-fpch-instantiate-templates", *flags, header, "-o", precompiled)
    return precompiled


def commands_for_candidate_code(sources: list[Path], build: Path) -> dict[Path, list[str]]:
    """Kernels, bindings and the npu device are compiled by opsmith, not by CMake, and a launch is not C++ as it is."""
    folder = build / "clang-tidy-sources"
    folder.mkdir(exist_ok=True)
    output_of(sys.executable, ROOT / "sandbox/worker/build_flags.py", folder / "flags.json")
    flags = [f"-I{EMULATOR_HEADERS}", f"-I{ROOT}", f"-isystem{folder}"]
    flags += json.loads((folder / "flags.json").read_text())["compile"]
    precompiled = precompile_pytorch(folder, flags)
    commands = {}
    for source in sources:
        translated = folder / f"{source.relative_to(ROOT)}.cpp"
        headers = [folder] if source.parent.name == "op_kernel" and "torch_ops" in source.parts else []
        output_of(build / "virtual-card-parts/translate", source, translated, *headers)
        first = ["-include-pch", str(precompiled)] if "<torch/" in source.read_text(encoding="utf-8") else []
        if "GET_TILING_DATA" in source.read_text(encoding="utf-8"):
            first = ["-include", "opsmith/operator_kernel.hpp"]  # As the build of an operator project does.
        commands[source] = [f"--config-file={ROOT}/.clang-tidy", str(translated), "--", f"-I{source.parent}"]
        commands[source] += [*flags, *first]
    return commands


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    passed = build / "clang-tidy-passed"
    passed.mkdir(exist_ok=True)
    version = output_of(CLANG_TIDY, "--version")
    listing = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.cpp", "*.asc")
    sources = [ROOT / name for name in listing.split("\0") if name]
    compiled = inputs_of_compiled_sources(build)
    # A unit may be one that CMake wrote, which includes a folder's sources.
    units = [unit for unit, inputs in compiled.items() if set(inputs) & set(sources)]
    in_units = {path for unit in units for path in compiled[unit]}
    candidate_commands = commands_for_candidate_code([source for source in sources if source not in in_units], build)
    emulator_headers = sorted(path for path in EMULATOR_HEADERS.rglob("*") if path.is_file())

    of_the_build = [f"--config-file={ROOT}/.clang-tidy", "-p", str(build)]

    def check(source: Path) -> bool:
        command = [CLANG_TIDY, "--quiet", *candidate_commands.get(source, [*of_the_build, str(source)])]
        inputs = compiled.get(source) or [source, *sorted(source.parent.glob("*.h")), *emulator_headers]
        key = hashlib.sha256(" ".join([version, *command]).encode())
        for path in [ROOT / ".clang-tidy", *inputs]:
            key.update(digest_of(path))
        if (passed / key.hexdigest()).exists():
            return True
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        if result.returncode == 0:
            (passed / key.hexdigest()).touch()
        else:
            print(result.stdout, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, [*units, *candidate_commands]))
    print(f"clang-tidy: {results.count(True)} units clean, {results.count(False)} not")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
