"""Runs clang-tidy on every C++ source, and skips those that have passed before with the same inputs.

Usage: run_clang_tidy.py BUILD_FOLDER, after a build with the tests on.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EMULATOR = ROOT / "sandbox/emulator"
CLANG_TIDY = "clang-tidy-22"
CONFIG = f"--config-file={ROOT}/.clang-tidy"
# Parsing these takes half the time of a unit that has JSON. A precompiled header needs the same flags as its users.
COMMON_HEADERS = "chrono filesystem functional future map mutex ranges set thread fmt/format.h nlohmann/json.hpp"
COMMON_FLAGS = ["-std=c++20", "-O0", "-pthread", "-DFMT_SHARED"]
CARD_HELPER = ROOT / "sandbox/cann/host/pytorch_npu_helper.hpp"
INCLUDE = re.compile(r'^#include [<"](.+)[>"]$', re.MULTILINE)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout


def files_named(*patterns: str) -> list[Path]:
    listing = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns)
    return [ROOT / name for name in listing.split("\0") if name]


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


def precompile_common_headers(folder: Path) -> list[str]:
    """Returns the arguments that have clang-tidy use them."""
    header, precompiled = folder / "common.hpp", folder / "common.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS.split()))
    output_of("clang++-22", "-w", "-fpch-instantiate-templates", *COMMON_FLAGS, header, "-o", precompiled)
    return [f"--extra-arg={flag}" for flag in (*COMMON_FLAGS, "-include-pch", precompiled)]


def join_bindings(texts: dict[Path, str]) -> str:
    """One unit for all that use PyTorch, since its headers take far longer than any of them."""
    includes, bodies = [], []
    for number, (source, text) in enumerate(texts.items()):
        if EMULATOR in source.parents:
            bodies.append(text)
            continue
        names = INCLUDE.findall(text)
        includes += [
            f'#include "{source.parent / name if (source.parent / name).exists() else name}"' for name in names
        ]
        body = INCLUDE.sub("", text).replace("PYBIND11_MODULE(", f"PYBIND11_MODULE(unit_{number}_")
        bodies.insert(0, f"namespace unit_{number} {{\n{body}}}")
    # No source includes the card's helper by its path, and the emulator's has the same name and macro.
    return "\n".join([*includes, *bodies, "#undef EXEC_NPU_CMD", f'#include "{CARD_HELPER}"\n'])


def commands_for_candidate_code(sources: list[Path], build: Path, folder: Path) -> dict[Path, list[str]]:
    """Kernels, bindings and the npu device are compiled by opsmith, not by CMake, and a launch is not C++ as it is."""
    output_of(sys.executable, ROOT / "sandbox/worker/build_flags.py", folder / "flags.json")
    flags = [f"-I{EMULATOR / 'include'}", f"-I{EMULATOR / 'virtual_card/toolkit'}", f"-I{ROOT}", f"-isystem{folder}"]
    flags += json.loads((folder / "flags.json").read_text())["compile"]
    commands, bindings = {}, {}
    for source in sources:
        translated = folder / f"{source.relative_to(ROOT)}.cpp"
        headers = [folder] if source.parent.name == "op_kernel" and "torch_ops" in source.parts else []
        output_of(build / "virtual-card-parts/translate", source, translated, *headers)
        text = translated.read_text(encoding="utf-8")
        if "<torch/" in text:
            bindings[source] = text
        else:
            first = ["-include", "opsmith/operator_kernel.hpp"] if "GET_TILING_DATA" in text else []  # As in a build.
            commands[source] = [CONFIG, str(translated), "--", f"-I{source.parent}", *flags, *first]
    joined = folder / "bindings.cpp"
    joined.write_text(join_bindings(bindings), encoding="utf-8")
    return {joined: [CONFIG, str(joined), "--", *flags], **commands}


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    passed, folder = build / "clang-tidy-passed", build / "clang-tidy-sources"
    passed.mkdir(exist_ok=True)
    folder.mkdir(exist_ok=True)
    version = output_of(CLANG_TIDY, "--version")
    sources = files_named("*.cpp", "*.asc")
    compiled = inputs_of_compiled_sources(build)
    # A unit may be one that CMake wrote, which includes a folder's sources.
    units = [unit for unit, inputs in compiled.items() if set(inputs) & set(sources)]
    in_units = {path for unit in units for path in compiled[unit]}
    commands = commands_for_candidate_code([source for source in sources if source not in in_units], build, folder)
    precompiled = precompile_common_headers(folder)
    for unit in units:
        has_json = ROOT / "base/json.hpp" in compiled[unit]
        commands[unit] = [CONFIG, "-p", str(build), *(precompiled if has_json else []), str(unit)]
    headers = [CARD_HELPER, *files_named("*.h", "sandbox/emulator/*.hpp")]  # What candidates' code may include.

    def check(source: Path) -> bool:
        command = [CLANG_TIDY, "--quiet", *commands[source]]
        inputs = compiled.get(source) or [source, *headers]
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
        results = list(pool.map(check, commands))
    print(f"clang-tidy: {results.count(True)} units clean, {results.count(False)} not")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
