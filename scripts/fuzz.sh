#!/usr/bin/env bash
# Fuzzes opsmith's own parsers, for SECONDS (300) with libFuzzer, ASan and UBSan, and then the axes' with seeded input.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

scripts/setup.sh --lint libclang-rt-22-dev
export OPSMITH_CORPUS=build/fuzz/corpus
mkdir -p $OPSMITH_CORPUS
clang++-22 -std=c++20 -O1 -g -I. -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -o build/fuzz/fuzzer \
  tests/fuzz/fuzzer.cpp base/{files,hash,text}.cpp daemon/campaign/id_list.cpp trajectories/wire/sse.cpp \
  sandbox/cann/npu_smi.cpp sandbox/emulator/{launch_rewrite,tokens}.cpp -lfmt -lre2 -lcrypto
build/fuzz/fuzzer -max_total_time="${1:-300}" -timeout=5 -artifact_prefix=build/fuzz/ $OPSMITH_CORPUS
OPSMITH_FUZZ_ROUNDS=2000000 python_tool pytest -q tests/sandbox/test_axes.py
