#!/usr/bin/env bash
# Takes the place of the old batch script for Triton: the same flags, run by opsmith.
set -euo pipefail
flags=()
while (($#)); do
  case $1 in
    --arch=* | --claude-project-dir=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --arch | --claude-project-dir)
      if (($# < 2)); then
        echo "run_benchmark_triton.sh: $1 needs a value" >&2
        exit 1
      elif [[ $1 == --arch ]]; then
        chip=${2^^}
        flags+=(--soc "${chip/#ASCEND/Ascend}")
      else
        echo "run_benchmark_triton.sh: $1 is not needed: each transcript is copied from its agent's own home" >&2
      fi
      shift
      ;;
    *) flags+=("$1") ;;
  esac
  shift
done
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
for program in "$here/opsmith" "$here/../build/opsmith" "$(command -v opsmith || true)"; do
  if [[ -f $program && -x $program ]]; then
    exec "$program" run --language triton ${flags[@]+"${flags[@]}"}
  fi
done
echo "run_benchmark_triton.sh: opsmith is neither beside this script nor on PATH" >&2
exit 1
