#!/usr/bin/env bash
# Builds opsmith and runs every test. Arguments go on to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

scripts/setup.sh --dev
say "Unit tests"
build/unit_tests --gtest_brief=1
say "Emulator and end-to-end tests"
# One more than two cores can feed, since many tests wait.
python_tool pytest -q --numprocesses 3 --dist loadgroup "$@"
