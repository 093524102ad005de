#!/usr/bin/env bash
# Runs the opt-in tests that give opsmith-rl to the real TRL, verl and ms-swift. Installs each of them once, into
# OPSMITH_TRAINERS or build/trainers, and downloads one model of 260 MB.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

[[ -e build/tools/installed ]] || scripts/setup.sh --dev
folder=${OPSMITH_TRAINERS:-$PWD/build/trainers}
python=$(project_python)

# Each sees the project's PyTorch, and may not replace it: the registry's would bring gigabytes of CUDA.
install() {
  local environment=$folder/$1
  shift
  if [[ -e $environment/installed && $(<"$environment/installed") == "$*" ]]; then return; fi
  say "Installing $* into $environment"
  "$python" -m venv --without-pip "$environment"
  "$python" -c 'import site; print(*site.getsitepackages(), sep="\n")' \
    >"$("$environment/bin/python" -c 'import site; print(site.getsitepackages()[0])')/project.pth"
  "$python" -c 'from importlib.metadata import version; print("torch==" + version("torch"))' >"$environment/kept.txt"
  "$environment/bin/python" -m pip install -q --disable-pip-version-check --no-compile -c "$environment/kept.txt" "$@"
  echo "$*" >"$environment/installed"
}

# Apart, because no version of transformers or TRL suits all three.
# verl and ms-swift import packages that they do not ask for.
install trl trl==1.20.0 transformers==5.27.1
install verl cachetools fastapi uvicorn verl==0.9.1
install swift datasets==4.8.4 ms-swift==4.6.0 msgspec
OPSMITH_TRAINERS=$folder python_tool pytest tests/e2e/test_trainers.py "$@"
