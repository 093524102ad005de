"""Answers what host code asks triton-ascend and torch_npu about the chip."""

from __future__ import annotations

import os
from types import SimpleNamespace

import triton
from triton.backends.compiler import GPUTarget

from .. import device
from .additions import add_module


def describe_the_chip() -> None:
    cubes = int(os.environ["OPSMITH_EMULATOR_CUBE_CORES"])
    name, vectors = os.environ["OPSMITH_EMULATOR_SOC"], 2 * cubes
    limits = {"cube_core_num": cubes, "vector_core_num": vectors}
    vars(device.npu).update(
        get_device_limit=lambda index=0: dict(limits),
        get_device_properties=lambda index=0: SimpleNamespace(name=name, multi_processor_count=vectors, **limits),
        npu_config=SimpleNamespace(get_device_limit=lambda index=0: dict(limits)),
    )
    utils = SimpleNamespace(
        get_device_properties=lambda index=0: {"num_aicore": cubes, "num_vectorcore": vectors},
        get_aicore_num=lambda: cubes,
        get_aivector_core_num=lambda: vectors,
    )
    target = GPUTarget("npu", name, 0)
    driver = SimpleNamespace(utils=utils, get_current_device=lambda: 0, get_current_target=lambda: target)
    triton.runtime.driver.set_active(driver)
    for module in ("triton.backends.ascend", "triton.backends.ascend.runtime"):  # Importing it widens the autotuner.
        add_module(module)
    vars(add_module("triton.runtime.libentry"))["libentry"] = lambda: lambda kernel: kernel  # It only caches.
