#!/usr/bin/env bash
# Runs the opt-in tests that talk to a real server: llama.cpp's, with a small real model. Downloads about 400 MB once.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

[[ -e build/tools/installed ]] || scripts/setup.sh --dev
folder=$PWD/build/llama
if [[ ! -e $folder/model.gguf ]]; then
  conda=$(command -v micromamba || command -v mamba || command -v conda) || fail "this needs micromamba, mamba or conda"
  say "Installing llama.cpp and SmolLM2-135M-Instruct into build/llama"
  rm -rf "$folder"
  "$conda" create -y -q -p "$folder" --override-channels -c conda-forge 'llama.cpp=*=cpu*' python=3.12 pip
  "$folder/bin/python" -m pip install -q --root-user-action=ignore gguf==0.19.0 huggingface_hub==2.8.0 safetensors==0.8.0
  HF_HOME=$folder/downloads "$folder/bin/python" -B tests/e2e/smollm_to_gguf.py "$folder/unfinished.gguf"
  mv "$folder/unfinished.gguf" "$folder/model.gguf"
fi
OPSMITH_LLAMA=$folder python_tool pytest tests/e2e/test_real_server.py "$@"
