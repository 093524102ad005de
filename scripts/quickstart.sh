#!/usr/bin/env bash
# Builds opsmith and runs the example campaign, which needs no key, model or NPU. Flags go on to opsmith run.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

scripts/setup.sh
say "Running the example campaign. The model is scripted and the NPUs are emulated; all else is real."
OPSMITH_CACHE=${OPSMITH_CACHE:-$PWD/build/cache} exec build/opsmith example --output build/example-output "$@"
