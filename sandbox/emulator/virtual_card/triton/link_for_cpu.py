"""Stands in for the last step of triton-ascend's compiler, which only CANN has: it makes a binary for the emulator.

Usage: link_for_cpu.py BINARY. The real compiler has accepted the kernel by now. What runs is its input, the Linalg form
of the kernel that lies beside BINARY, so this shows nothing of the code that a card would run.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

PASSES = """
    remove-annotation-mark execution-engine-convert-hivm-to-upstream execution-engine-convert-hfusion-to-upstream
    convert-elementwise-to-linalg empty-tensor-to-alloc-tensor one-shot-bufferize=allow-return-allocs-from-loops
    convert-linalg-to-loops arith-expand=include-bf16 expand-strided-metadata lower-affine convert-scf-to-cf
    convert-math-to-llvm convert-math-to-libm finalize-memref-to-llvm=use-generic-functions convert-func-to-llvm
    convert-to-llvm reconcile-unrealized-casts
"""
SCALARS = {"i1": "int32_t", "i32": "int32_t", "i64": "int64_t", "f32": "float"}
EMULATOR = Path(os.environ["VIRTUAL_CARD_FILES"]) / "emulator"


def run(*command: str | Path, text: str | None = None) -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"the virtual card cannot run this kernel: {done.stderr[:1000]}")
    return done.stdout


def entry_source(name: str, types: list[str]) -> str:
    """A launch has the address of the cores' flags, then the kernel's arguments without the program's three ids."""
    given = ["void*" if kind == "memref" else SCALARS[kind] for kind in types[:-3]]
    parameters = ", ".join("void*, void*, int64_t, int64_t, int64_t" if kind == "void*" else kind for kind in given)
    values = [f"*static_cast<{kind}*>(given[{index}])" for index, kind in enumerate(given, 1)]
    arguments = ", ".join(f"{it}, {it}, 0, 0, 1" if kind == "void*" else it for kind, it in zip(given, values))
    return f"""
        #include "{Path(__file__).with_name("programs.hpp")}"
        using opsmith::virtual_card::triton_entry;
        extern "C" void triton_kernel({parameters}, int32_t, int32_t, int32_t);
        static void run(void* const* given, int32_t x, int32_t y, int32_t z) {{ triton_kernel({arguments}, x, y, z); }}
        #line 1 "{name}"
        extern "C" const auto opsmith_kernel_{name} = triton_entry<run, void*, {", ".join(given)}>();
    """


def main() -> None:
    binary = Path(sys.argv[1])
    linalg = binary.with_name("kernel.ttadapter.mlir").read_text()
    name, parameters = re.findall(r"func\.func @(\w+)\((.*)\) attributes", linalg)[0]
    lowered = run(
        "bishengir-opt",
        *(f"--{each}" for each in PASSES.split()),
        text=linalg.replace(f"func.func @{name}(", "func.func @triton_kernel("),
    )
    kernel, entry = binary.with_name("for_cpu.ll"), binary.with_name("for_cpu.cpp")
    kernel.write_text(run("mlir-translate-19", "--allow-unregistered-dialect", "--mlir-to-llvmir", text=lowered))
    entry.write_text(entry_source(name, re.findall(r"%\w+: (\w+)", parameters)))
    flags = ["-std=c++20", "-O1", "-w", "-shared", "-fPIC", "-Wl,-Bsymbolic,-z,defs", f"-I{EMULATOR / 'include'}"]
    run("clang++-22", *flags, kernel, entry, EMULATOR / "libopsmith_emulator.so", "-o", binary)


if __name__ == "__main__":
    main()
