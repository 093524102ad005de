"""Builds each operator as opsmith's judge did, and packs those that build into dist/cann_bench*.whl.

CANN Bench gives a whole submission no points if its build fails, so an operator that does not build is left out.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = HERE / "build"
PACKAGE = BUILD / "cann_bench"
CMAKE_RULES = (
    "tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake",
    "compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake",
    "ascendc_devkit/tikcpp/samples/cmake/ascendc.cmake",
)
COMPILERS = ("bin/bisheng", "tools/bisheng_compiler/bin/bisheng", "compiler/ccec_compiler/bin/bisheng")


class BuildError(Exception):
    pass


def run(command: list[Any], folder: Path) -> None:
    try:
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    except OSError as error:
        raise BuildError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode != 0:
        raise BuildError(done.stdout.decode(errors="replace")[-8000:])


class Toolkit:
    def __init__(self) -> None:
        if not os.environ.get("ASCEND_HOME_PATH"):
            raise BuildError("ASCEND_HOME_PATH is not set; source the CANN toolkit's set_env.sh")
        self._root = Path(os.environ["ASCEND_HOME_PATH"])
        run([sys.executable, "-m", "_judge.build_flags", BUILD / "flags.json", "--torch-npu"], PACKAGE)
        flags = json.loads((BUILD / "flags.json").read_bytes())
        libraries = self._root / "lib64"
        present = {path.name.split(".")[0][3:] for path in libraries.glob("lib*")}
        linked = [f"-l{name}" for name in ("ascendcl", "tiling_api", "register", "platform") if name in present]
        self._compile = [*flags["compile"], f"-isystem{self._root / 'include'}"]
        self._link = [*flags["link"], f"-L{libraries}", *linked, "-lm", "-ldl"]
        self._suffix = flags["suffix"]
        self._host_compiler = shutil.which("g++") or "g++"

    def build(self, operator: dict[str, Any], tree: Path) -> None:
        if operator["build"] == "none":  # It is compiled when it is first called.
            return
        (self._run_bisheng if operator["build"] == "bisheng" else self._run_cmake)(operator, tree)
        name = operator["module"] + self._suffix if operator["module"] else "libkernel.so"
        (tree / "kernel/build").mkdir(exist_ok=True)
        (tree / "product.so").rename(tree / "kernel/build" / name)

    def _run_bisheng(self, operator: dict[str, Any], tree: Path) -> None:
        gcc = Path(self._host_compiler).resolve().parents[1]
        options = ["-o", "product.so", "-shared", "-fPIC", "-O2", "-w", f"--gcc-toolchain={gcc}"]
        compiler = self._find(COMPILERS) or "bisheng"
        run([compiler, *operator["arguments"], *options, *self._compile, *self._link], tree)

    def _run_cmake(self, operator: dict[str, Any], tree: Path) -> None:
        rules = self._find(CMAKE_RULES)
        if rules is None:
            raise BuildError(f"{self._root} has no ascendc.cmake; install the full CANN toolkit")
        settings = {
            "SOC_VERSION": os.environ.get("SOC_VERSION") or operator["soc"],
            "ASCEND_CANN_PACKAGE_PATH": self._root,
            "RUN_MODE": "npu",
            "CMAKE_BUILD_TYPE": "Debug",
            "CMAKE_CXX_COMPILER": self._host_compiler,
            "ASCENDC_RULES": rules,
            "TORCH_COMPILE": ";".join(self._compile),
            "TORCH_LINK": ";".join(self._link),
        }
        run(["cmake", "-S", ".", "-B", "build", *(f"-D{name}={value}" for name, value in settings.items())], tree)
        run(["cmake", "--build", "build"], tree)
        shutil.rmtree(tree / "build")

    def _find(self, places: tuple[str, ...]) -> Path | None:
        return next((self._root / place for place in places if (self._root / place).exists()), None)


def build_wheel() -> None:
    for folder in (BUILD, HERE / "dist"):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE / "cann_bench", PACKAGE)
    shutil.copy(HERE / "setup.py", BUILD)
    operators = json.loads((PACKAGE / "operators.json").read_bytes())
    toolkit = Toolkit()

    def builds(name: str) -> bool:
        try:
            toolkit.build(operators[name], PACKAGE / "operators" / name)
        except BuildError as error:
            print(f"{name} is left out, because it does not build:\n{error}", file=sys.stderr)
            shutil.rmtree(PACKAGE / "operators" / name)
            return False
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        built = {name: operators[name] for name, succeeded in zip(operators, pool.map(builds, operators)) if succeeded}
    if not built:
        raise BuildError("no operator builds")
    (PACKAGE / "operators.json").write_text(json.dumps(built, indent=2), encoding="utf-8")
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--wheel-dir", HERE / "dist"]
    run([sys.executable, "-m", "pip", "wheel", *options, "."], BUILD)
    print(f"Built {len(built)} of {len(operators)} operators into {HERE / 'dist'}")


if __name__ == "__main__":
    try:
        build_wheel()
    except BuildError as failure:
        sys.exit(str(failure))
