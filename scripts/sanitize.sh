#!/usr/bin/env bash
# Runs the unit and end-to-end tests on an opsmith built with ASan and UBSan, or with TSan.
# Usage: scripts/sanitize.sh address|thread [PYTEST ARGUMENTS]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

case "${1:-}" in
  address) sanitizers=address,undefined ;;
  thread) sanitizers=thread ;;
  *) fail "usage: scripts/sanitize.sh address|thread [PYTEST ARGUMENTS]" ;;
esac
export OPSMITH_BUILD=$PWD/build/sanitize-$1
shift

scripts/setup.sh --dev
cmake -S . -B "$OPSMITH_BUILD" -G Ninja --log-level=WARNING -DOPSMITH_TESTS=ON -DOPSMITH_UNITY=folder \
  -DCMAKE_BUILD_TYPE=Sanitize -DOPSMITH_SANITIZE=$sanitizers >/dev/null
cmake --build "$OPSMITH_BUILD" --parallel "$(nproc)"
ln -sfn ../tools "$OPSMITH_BUILD/tools"

# In files, since a test may expect a process to fail, or never look at how it ended.
reports=$OPSMITH_BUILD/reports
rm -rf "$reports" && mkdir "$reports"
export {ASAN,UBSAN,TSAN}_OPTIONS=log_path="$reports/report"
ASAN_OPTIONS+=:detect_leaks=1
TSAN_OPTIONS+=:report_thread_leaks=0 # A campaign whose daemon has died exits at once, and joins no thread.
status=0
"$OPSMITH_BUILD/unit_tests" --gtest_brief=1 || status=1
python_tool pytest -q --numprocesses 2 --dist loadgroup "${@:-tests/e2e}" || status=1
[[ -z $(ls "$reports") ]] || fail "the sanitizers' reports are in $reports"
exit $status
