"""Writes the flags that build an extension for this PyTorch."""

from __future__ import annotations

import importlib.util
import json
import sys
import sysconfig
from pathlib import Path

import torch


def include_folders() -> list[Path]:
    # torch.utils.cpp_extension knows these too, but importing it needs setuptools.
    roots = [Path(torch.__file__).parent / "include", Path(sys.prefix) / "include", Path(sys.base_prefix) / "include"]
    root = next((root for root in roots if (root / "torch/extension.h").exists()), None)
    if root is None:
        sys.exit("this PyTorch was installed without its C++ headers")
    python = Path(sysconfig.get_paths()["include"])
    if not (python / "Python.h").exists():
        sys.exit(f"{python}/Python.h is missing; install the python3-dev or python3-devel package")
    folders = [root, root / "torch/csrc/api/include", python]
    pybind11 = importlib.util.find_spec("pybind11")
    if not (root / "pybind11").exists() and pybind11 is not None and pybind11.origin is not None:
        folders.append(Path(pybind11.origin).parent / "include")
    return folders


def main() -> None:
    libraries = Path(torch.__file__).parent / "lib"
    folders = include_folders()
    # The oldest standard that the headers accept, since the vendor's compiler may know no later one.
    standard = 20 if "202002L" in (folders[0] / "ATen/ATen.h").read_text(encoding="utf-8") else 17
    compile_flags = [f"-std=c++{standard}", f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"]
    compile_flags += [f"-isystem{folder}" for folder in folders]
    link_flags = [f"-L{libraries}", "-lc10", "-ltorch_cpu", "-ltorch", "-ltorch_python"]
    if "--torch-npu" in sys.argv:
        # Found, not imported: that would need a driver.
        torch_npu = importlib.util.find_spec("torch_npu")
        if torch_npu is None or torch_npu.origin is None:
            sys.exit("this Python has no torch_npu")
        compile_flags.append(f"-isystem{Path(torch_npu.origin).parent / 'include'}")
        link_flags += [f"-L{Path(torch_npu.origin).parent / 'lib'}", "-ltorch_npu"]
    flags = {"compile": compile_flags, "link": link_flags, "suffix": sysconfig.get_config_var("EXT_SUFFIX")}
    Path(sys.argv[1]).write_text(json.dumps(flags), encoding="utf-8")


if __name__ == "__main__":
    main()
