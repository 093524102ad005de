#!/usr/bin/env bash
# Takes the place of the old batch script: the same flags, run by opsmith.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
for program in "$here/opsmith" "$here/../build/opsmith" "$(command -v opsmith || true)"; do
  if [[ -f $program && -x $program ]]; then
    exec "$program" run "$@"
  fi
done
echo "run_benchmark_ascendc.sh: opsmith is neither beside this script nor on PATH" >&2
exit 1
