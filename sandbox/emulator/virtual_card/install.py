"""Lays out the virtual card in BUILD/virtual-card, and redoes only the steps whose inputs have changed.

Usage: install.py BUILD, in the Python that has PyTorch, after the CMake target `virtual_card` is built.

    site-packages/     the torch-npu wheel
    triton/            the triton-ascend wheel and what it imports, with VIRTUAL_CARD_TRITON=1
    lib/               the emulator, the operators and a precompiled header, which all toolkits share
    cann-<version>/    a toolkit
    dev/, bin/         two cards, npu-smi and python3
"""

from __future__ import annotations

import hashlib
import importlib.metadata
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable, Iterable

SOURCES = Path(__file__).resolve().parent
ROOT = SOURCES.parents[2]
BUILD = Path(sys.argv[1]).resolve()
PARTS, EMULATOR = BUILD / "virtual-card-parts", BUILD / "lib/opsmith/emulator"
HOME = BUILD / "virtual-card"
PACKAGES, SHARED = HOME / "site-packages", HOME / "lib"
VERSIONS = ("9.1.0", "8.5.0")
TORCH = importlib.metadata.version("torch").split("+")[0]
CLANG_AS_GCC = SOURCES / "toolkit/clang_as_g++.sh"
TRITON_ASCEND = "triton-ascend==3.6.0.post4"
USES_CLANG = os.environ.get("VIRTUAL_CARD_CXX") == "clang"
PRECOMPILED = SHARED / ("clang" if USES_CLANG else "precompiled")

# With one card whose tasks have always finished, these have nothing to do.
SUCCEEDING_CALLS = """
    aclInit aclFinalize aclAppLog aclrtResetDevice aclrtDestroyStream aclrtDestroyStreamForce aclrtSetDeviceSatMode
    aclrtSetStreamFailureMode aclrtSetStreamOverflowSwitch aclrtPeekAtLastError aclrtGetLastError aclrtSetSysParamOpt
    aclrtCtxSetSysParamOpt aclSetCompileopt aclprofFinalize aclprofDestroyConfig
    aclprofSetConfig MsprofRegisterCallback HcclSetConfig aclrtGetHardwareSyncAddr
"""
FEATURE_UNSUPPORTED = 207000
# torch_npu links or opens these. All that it wants of them is in libascendcl.
ALIASES = "acl_rt nnopbase msprofiler hccl acl_op_compiler ge_runner graph acl_tdt_channel ascend_hal runtime"


def run(*command: str | Path, text: str | None = None) -> str:
    environment = {**os.environ, "PYTHONPATH": str(PACKAGES), "TORCH_DEVICE_BACKEND_AUTOLOAD": "0"}
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, env=environment, check=False)
    if done.returncode != 0:
        sys.exit(f"virtual card: this failed: {shlex.join(map(str, command))}\n{done.stdout}")
    return done.stdout


def step(what: str, folder: Path, inputs: Iterable[Path], make: Callable[[Path], None]) -> None:
    """Makes the folder anew, unless it was made from the same files and for the same PyTorch."""
    digest = hashlib.sha256(f"{sys.executable} {TORCH} {HOME}".encode())
    for path in inputs:
        for file in sorted(file for file in (path, *path.rglob("*")) if file.is_file()):
            digest.update(file.read_bytes())
    stamp = folder / ".made-from"
    if stamp.exists() and stamp.read_text() == digest.hexdigest():
        return
    print(f"==> Virtual card: {what}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    make(folder)
    stamp.write_text(digest.hexdigest())


def install_wheels(folder: Path, *wheels: str) -> None:
    options = ["-q", "--disable-pip-version-check", "--root-user-action=ignore", "--no-deps"]
    run(sys.executable, "-m", "pip", "install", *options, "--target", folder, *wheels)


def torch_flags(kind: str) -> list[str]:
    flags: list[str] = json.loads((PRECOMPILED / "flags.json").read_text())[kind]
    return flags


def torch_headers() -> Path:
    return Path(next(flag for flag in torch_flags("compile") if flag.startswith("-isystem"))[len("-isystem") :])


def precompile_for_gcc(folder: Path) -> None:
    """GCC finds it through CPATH, and it takes 20 s off each binding."""
    run(sys.executable, ROOT / "sandbox/worker/build_flags.py", folder / "flags.json")
    (folder / "torch").mkdir()
    (folder / "torch/extension.h").write_text("#include_next <torch/extension.h>\n")  # For a second inclusion.
    (folder / "pytorch.h").write_text("#include <torch/extension.h>\n")
    flags = [*torch_flags("compile"), "-fPIC", "-w", "-x", "c++-header"]
    run("g++", *flags, folder / "pytorch.h", "-o", folder / "torch/extension.h.gch")


def precompile_for_clang(folder: Path) -> None:
    run(sys.executable, ROOT / "sandbox/worker/build_flags.py", folder / "flags.json")
    (folder / "include_flag").write_text(f"-isystem{torch_headers()}")
    flags = [*torch_flags("compile"), "-fPIC", "-w", "-fpch-instantiate-templates", "-x", "c++-header"]
    run("clang++", *flags, torch_headers() / "torch/extension.h", "-o", folder / "torch.pch")
    (folder / "bin").mkdir()
    shutil.copy(CLANG_AS_GCC, folder / "bin/g++")


def build_operators(folder: Path) -> None:
    compiler = PRECOMPILED / "bin/g++" if USES_CLANG else "g++"
    flags = [f"-I{PRECOMPILED}", f"-I{ROOT}", *torch_flags("compile"), "-fPIC", "-w", "-shared"]
    link = [*torch_flags("link"), f"-L{PARTS / VERSIONS[0]}", "-lvirtual_acl"]
    run(compiler, *flags, SOURCES / "operators.cpp", *link, "-o", folder / "libopapi.so")


def vendor_symbols(option: str, libraries: Iterable[Path]) -> set[str]:
    names = (line.split()[-1] for line in run("nm", "-D", option, *libraries).splitlines() if line)
    return {name for name in names if name.startswith(("acl", "rt", "Msprof", "Hccl"))}


def build_libascendcl(library: Path) -> None:
    """The calls of libvirtual_acl, and the rest that the wheel imports: it binds as it loads, so all must exist."""
    imported = vendor_symbols("--undefined-only", (PACKAGES / "torch_npu").rglob("*.so"))
    missing = imported - vendor_symbols("--defined-only", [library.with_name("libvirtual_acl.so")])
    # An aclop operator's arguments are described before aclopCompileAndExecute can refuse it by name.
    results = {
        name: 0 if name.startswith(("aclop", "aclSetTensor", "aclDestroy")) else FEATURE_UNSUPPORTED for name in missing
    }
    results.update(dict.fromkeys(SUCCEEDING_CALLS.split(), 0))
    source = "".join(f"long {name}(void) {{ return {result}; }}\n" for name, result in results.items())
    link = [f"-L{library.parent}", "-Wl,--no-as-needed,-soname,libascendcl.so", "-lvirtual_acl"]
    run("gcc", "-x", "c", "-", "-shared", "-fPIC", *link, "-o", library, text=source)


def link(name: Path, target: Path) -> None:
    name.parent.mkdir(parents=True, exist_ok=True)
    name.symlink_to(target)


def lay_out_shared(folder: Path) -> None:
    shutil.copytree(EMULATOR, folder / "emulator")
    shutil.copy(PARTS / "translate", folder)
    shutil.copytree(SOURCES / "triton", folder / "triton")
    for version in VERSIONS:  # libacl_rtc looks for the emulator in the folder above its own.
        libraries = folder / "emulator" / version
        shutil.copytree(PARTS / version, libraries)
        build_libascendcl(libraries / "libascendcl.so")


def lay_out_toolkit(root: Path) -> None:
    version = root.name.partition("-")[2]
    emulator, tools = SHARED / "files/emulator", SOURCES / "toolkit"
    for folder in ("bin", "opp", "runtime", "compiler"):
        (root / folder).mkdir()
    for program in ("bisheng", "ld.lld", "msprof"):
        shutil.copy(tools / f"{program}.sh", root / "bin" / program)
    shutil.copytree(tools, root / "tools/tikcpp/ascendc_kernel_cmake", ignore=shutil.ignore_patterns("*.sh", "aclnn"))
    shutil.copytree(tools / "aclnn", root / "include/aclnn")
    for header in (emulator / "include").iterdir():
        if header.name not in ("torch_npu", "pytorch_npu_helper.hpp", "aclnn"):
            link(root / "include" / header.name, header)

    libraries = {f"lib{name}.so": emulator / version / "libascendcl.so" for name in ALIASES.split()}
    libraries.update({f"lib{name}.so": emulator / "libopsmith_emulator.so" for name in ("tiling_api", "register")})
    libraries.update({file.name: file for file in (emulator / version).iterdir()})
    libraries["libopapi.so"] = SHARED / "operators/libopapi.so"
    for name, target in libraries.items():
        link(root / "lib64" / name, target)
    shutil.copy(PARTS / "libop_build.a", root / "lib64")

    (root / "ascend_toolkit_install.info").write_text(f"version={version}\n")
    link(root / f"{platform.machine()}-linux/ascend_toolkit_install.info", Path("../ascend_toolkit_install.info"))
    # triton-ascend's launcher looks here first, and needs more of the vendor's headers than the emulator has.
    for folder in ("acl", "graph", "profiling"):
        link(root / "pkg_inc" / folder, PACKAGES / "torch_npu/include" / folder)
    for folder in ("ATen", "c10", "torch"):  # It would not find those of conda's PyTorch.
        link(root / "pkg_inc" / folder, torch_headers() / folder)
    link(root / "pkg_inc/runtime/runtime/rt.h", SHARED / "files/triton/rt.h")
    (root / "set_env.sh").write_text(f"""\
export ASCEND_HOME_PATH={shlex.quote(str(root))} VIRTUAL_CARD_FILES={shlex.quote(str(SHARED / "files"))}
export ASCEND_OPP_PATH=$ASCEND_HOME_PATH/opp VIRTUAL_CARD_CANN={version} OPSMITH_EMULATOR_SOC=Ascend910B3
export PYTHONPATH={shlex.quote(str(PACKAGES))}${{PYTHONPATH:+:$PYTHONPATH}}
export PATH=$ASCEND_HOME_PATH/bin:$PATH CPATH={shlex.quote(str(SHARED / "precompiled"))}
export LD_LIBRARY_PATH=$ASCEND_HOME_PATH/lib64:$VIRTUAL_CARD_FILES/emulator:{shlex.quote(str(SHARED))}\\
${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}
""")


def make_programs(folder: Path) -> None:
    shutil.copy(SOURCES / "toolkit/npu-smi.sh", folder / "npu-smi")
    (folder / "python3").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    (folder / "python3").chmod(0o755)


def make_cards(folder: Path) -> None:
    for name in ("davinci0", "davinci1", "davinci_manager"):
        (folder / name).touch()
        (folder / name).chmod(0o666)


def main() -> None:
    os.umask(0o022)  # Jails with a uid of their own read all this.
    ours = [SOURCES / "install.py", SOURCES / "toolkit", SOURCES / "triton", PARTS, EMULATOR]
    operators = [SOURCES / "operators.cpp", SOURCES / "toolkit/aclnn"]
    step(
        f"installing torch-npu {TORCH}", PACKAGES, [], lambda to: install_wheels(to, f"torch-npu=={TORCH}.*", "pyyaml")
    )
    if os.environ.get("VIRTUAL_CARD_TRITON") == "1":
        wheels = (TRITON_ASCEND, "psutil", "pybind11", "pyelftools")
        step(f"installing {TRITON_ASCEND}", HOME / "triton/site-packages", [], lambda to: install_wheels(to, *wheels))
    if USES_CLANG:
        step("precompiling PyTorch's headers for clang", PRECOMPILED, [CLANG_AS_GCC], precompile_for_clang)
    else:
        step("precompiling PyTorch's headers", PRECOMPILED, [], precompile_for_gcc)
    step("building its operators", SHARED / "operators", operators, build_operators)
    step("copying the emulator", SHARED / "files", ours, lay_out_shared)
    for version in VERSIONS:
        step(f"laying out a toolkit {version}", HOME / f"cann-{version}", ours, lay_out_toolkit)
    step("adding programs", HOME / "bin", [SOURCES / "toolkit/npu-smi.sh"], make_programs)
    step("adding two cards", HOME / "dev", [], make_cards)


if __name__ == "__main__":
    main()
