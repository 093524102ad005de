#!/usr/bin/env bash
# Cross-builds for aarch64, and runs the unit tests and the emulator's tests under qemu. Arguments go on to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh
# shellcheck source=packaging/build.sh
source packaging/build.sh

[[ $(uname -m) != aarch64 ]] || fail "this machine is aarch64; run scripts/test.sh"
[[ -e build/tools/installed ]] || scripts/setup.sh --dev
build_release aarch64 -DOPSMITH_TESTS=ON
build=$PWD/build/release/aarch64
sysroots=$PWD/build/release/sysroots

say "Unit tests, but for the jail's: qemu-user refuses seccomp filters, and the keeper needs one"
qemu-aarch64 -L "$sysroots/$build_suite-arm64" "$build/unit_tests" --gtest_brief=1 --gtest_filter='-Jailed.*'

say "The tarball's program, with no library but its own"
tree=$build/tree
rm -rf "$tree"
for component in tree runtime; do cmake --install "$build" --prefix "$tree" --component "$component" >/dev/null; done
runtime=$tree/lib/opsmith/runtime
qemu-aarch64 "$runtime/opsmith" --library-path "$runtime" "$runtime/opsmith.bin" skills list | grep ascendc

say "Installing an aarch64 Python and PyTorch"
python=$sysroots/python-arm64
packaging/make_sysroot.sh "$python" "$build_suite" arm64 libstdc++6 python3
[[ -e $python/packages ]] || "$(project_python)" -m pip install -q --disable-pip-version-check --root-user-action=ignore \
  --no-deps --python-version 3.11 --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
  --target "$python/packages" mpmath==1.3.0 numpy==2.2.6 sympy==1.13.1 torch==2.6.0 typing_extensions

# wrap FILE COMMAND...: the tests start these programs themselves, and the kernel is told nothing of qemu.
wrap() {
  printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$1"
  chmod +x "$1"
}
stage=$build/emulated
kernelc=$stage/lib/opsmith/emulator/bin/kernelc
rm -rf "${stage:?}/lib"
mkdir -p "$stage/bin"
cp -r "$build/lib" "$stage"
mv "$kernelc" "$kernelc.aarch64"
wrap "$kernelc" qemu-aarch64 -L "$python" "$kernelc.aarch64"
wrap "$stage/bin/clang++" "$(command -v clang++)" --target=aarch64-linux-gnu
wrap "$stage/bin/python3" qemu-aarch64 -cpu neoverse-n1 -L "$python" -0 "$stage/bin/python3" "$python/usr/bin/python3"

say "The emulator's tests"
OPSMITH_BUILD=$stage PATH=$stage/bin:$PATH PYTHONHOME=$python/usr PYTHONPATH=$python/packages:$PWD/build/tools/python \
  python3 -m pytest -q tests/sandbox/emulator "$@"
