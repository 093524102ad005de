#!/usr/bin/env bash
# Runs the opt-in tests that give opsmith's exports to the real loaders. Installs about 12 GB once, into OPSMITH_LOADERS
# or build/loaders, and downloads one tokenizer.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

[[ -e build/tools/installed ]] || scripts/setup.sh --dev
folder=${OPSMITH_LOADERS:-$PWD/build/loaders}

install() {
  local environment=$folder/$1
  shift
  if [[ -e $environment/installed && $(<"$environment/installed") == "$*" ]]; then return; fi
  say "Installing $* into $environment"
  python3 -m venv "$environment"
  "$environment/bin/pip" install -q --disable-pip-version-check "$@"
  echo "$*" >"$environment/installed"
}

# Apart, because no version of datasets suits all three. ms-swift also needs a PyTorch that has torch.jit.
install llama_factory llamafactory==0.9.5 torch==2.13.0 torchvision==0.28.0
install swift datasets==4.8.4 ms-swift==4.6.0 torch==2.13.0 torchvision==0.28.0
install others atif==1.8.0 datasets==5.2.0 jinja2==3.1.6 transformers==5.27.1 zstandard==0.26.0
OPSMITH_LOADERS=$folder python_tool pytest tests/e2e/test_loaders.py "$@"
