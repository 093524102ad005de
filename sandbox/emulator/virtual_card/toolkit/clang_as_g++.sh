#!/usr/bin/env bash
# With VIRTUAL_CARD_CXX=clang this is the host's g++. With PyTorch precompiled, clang takes a quarter of GCC's time.
set -euo pipefail
precompiled=$(dirname "$0")/..
unset CPATH # It leads to GCC's precompiled header.
for argument in "$@"; do
  # In a jail that has only a copy of PyTorch, the precompiled header's paths lead nowhere.
  if [[ $argument == *.cpp && " $* " == *" $(<"$precompiled/include_flag") "* ]] && grep -qsF '<torch/extension.h>' "$argument"; then
    exec clang++ -include-pch "$precompiled/torch.pch" -Xclang -fno-validate-pch "$@"
  fi
done
exec clang++ "$@"
