"""Packs the package as it lies. build_wheel.py runs this in a copy where the kernels are built."""

import setuptools  # type: ignore[import-untyped]


class WithBinaries(setuptools.Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        return True


setuptools.setup(
    name="cann_bench",
    version="1.0.0",
    packages=["cann_bench"],
    package_data={"cann_bench": ["*/" * depth + "*" for depth in range(12)]},
    distclass=WithBinaries,
)
