#!/usr/bin/env bash
# Stands in for the vendor's compiler: refuses what that is documented to refuse, and gives the rest to clang.
set -euo pipefail
refuse() {
  echo "$*" >&2
  exit 1
}
[[ " $* " == *" --npu-arch=dav-2201 "* ]] || refuse "bisheng: error: no known --npu-arch"
[[ " $* " != *" -shared "* || " $* " == *" -fPIC "* ]] || refuse "bisheng: error: -shared needs -fPIC"
[[ $1 == *.asc || " $* " == *" -x asc "* ]] || refuse "bisheng: error: $1 is not AscendC"
if line=$(grep -nm1 '\bdouble\b' "$1"); then
  refuse "$1:${line%%:*}:1: error: double precision operation is not allowed in aicore function"
fi

translated=$(mktemp --suffix=.cpp)
"$ASCEND_HOME_PATH/bin/translate" "$1" "$translated" ${LAUNCH_HEADERS:+"$LAUNCH_HEADERS"}
flags=("-I$(dirname "$1")")
for flag in "${@:2}"; do
  [[ $flag == --npu-arch=* || $flag == -x || $flag == asc || $flag == -O2 ]] || flags+=("$flag")
done
exec g++ "$translated" "-I$ASCEND_HOME_PATH/include" "${flags[@]}"
