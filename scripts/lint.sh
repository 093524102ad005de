#!/usr/bin/env bash
# Runs the formatters' checks, the linters and the type checkers.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

scripts/setup.sh --lint

# It takes longest, and most of the others use one core.
"$(project_python)" -B scripts/run_clang_tidy.py build &
clang_tidy=$!
trap 'kill "$clang_tidy" 2>/dev/null || true' EXIT

say clang-format
files '*.asc' '*.cpp' '*.hpp' '*.h' | xargs -0 clang-format-22 --dry-run --Werror

say includes
"$(project_python)" -B scripts/check_includes.py .

say ruff
build/tools/python/bin/ruff check --no-cache .
build/tools/python/bin/ruff format --no-cache --check .

say mypy
mypy() { python_tool mypy --cache-dir build/mypy "$@"; }
mypy sandbox/worker sandbox/rtc sandbox/probes/*.py sandbox/emulator/python/torch_npu examples/*.py examples/benchmark bench/*.py scripts/*.py
mypy sandbox/cann/submission sandbox/emulator/virtual_card/*.py sandbox/emulator/virtual_card/triton/*.py packaging/*.py packaging/manual/*.py
mypy python agents/profiles/shared_cards/*.py agents/profiles/shared_cards/*/*/*.py
MYPYPATH=examples mypy packaging/trials/*.py
# Each candidate's module has the same name, and imports an extension that exists only once it is built.
while IFS= read -r -d '' model; do
  MYPYPATH=sandbox/rtc mypy --ignore-missing-imports "$model"
done < <(files '*/model_new_ascendc.py')

say ESLint and tsc
build/tools/node_modules/.bin/eslint daemon/web/assets eslint.config.js
build/tools/node_modules/.bin/tsc --project daemon/web/assets/jsconfig.json

say shellcheck
files '*.sh' .ci/run | xargs -0 shellcheck --external-sources

say clang-tidy
wait "$clang_tidy"
