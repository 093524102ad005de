#!/usr/bin/env bash
# Stands in for the vendor's compiler: refuses what that is documented to refuse, and gives the rest to clang.
set -euo pipefail
refuse() {
  echo "$*" >&2
  exit 1
}
# What triton-ascend asks: the targets, a library of the kernel's sizes, and objects, which ld.lld here does not read.
[[ $1 != -print-targets ]] || exec echo hiipu64
[[ "$1 $2" != "-x ir" ]] || exec clang-22 -w -fPIC "$@"
[[ $1 != *.ll ]] || exec touch "$3"

[[ " $* " == *" --npu-arch=dav-2201 "* ]] || refuse "bisheng: error: no known --npu-arch"
[[ " $* " != *" -shared "* || " $* " == *" -fPIC "* ]] || refuse "bisheng: error: -shared needs -fPIC"
[[ $1 == *.asc || " $* " == *" -x asc "* ]] || refuse "bisheng: error: $1 is not AscendC"

translated=$(mktemp --suffix=.cpp)
"$VIRTUAL_CARD_FILES/translate" "$1" "$translated" ${LAUNCH_HEADERS:+"$LAUNCH_HEADERS"}
flags=("-I$(dirname "$1")" -fno-strict-aliasing)
compiler=clang++
for flag in "${@:2}"; do
  if [[ $flag == --gcc-toolchain=* && -e ${flag#*=}/torch.pch ]]; then
    compiler=${flag#*=}/bin/g++ # It is clang, with PyTorch precompiled.
  elif [[ $flag != --npu-arch=* && $flag != -x && $flag != asc && $flag != -O2 ]]; then
    flags+=("$flag")
  fi
done
flags+=(-idirafter "$ASCEND_HOME_PATH/include" -idirafter "$VIRTUAL_CARD_FILES/emulator/header_aliases")
unset CPATH # It leads to GCC's precompiled header.
# Optimising PyTorch's headers, or reading them again for the device's rules, would take minutes.
[[ $* != *torch/csrc/api* ]] || exec "$VIRTUAL_CARD_FILES/emulator/bin/kernelc" --host "$compiler" "$translated" "${flags[@]}"
exec "$VIRTUAL_CARD_FILES/emulator/bin/kernelc" clang++ "$translated" -O2 -w "${flags[@]}"
