#!/usr/bin/env bash
# Builds the kernels, and leaves dist/cann_bench*.whl. Source the CANN toolkit's set_env.sh first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
exec python3 build_wheel.py
