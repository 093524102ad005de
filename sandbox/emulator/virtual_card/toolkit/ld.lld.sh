#!/usr/bin/env bash
# Stands in for the vendor's linker, which triton-ascend's compiler calls last with -static.
set -euo pipefail
[[ " $* " != *" -static "* ]] || exec python3 -I "$VIRTUAL_CARD_FILES/triton/link_for_cpu.py" "${@: -1}"
