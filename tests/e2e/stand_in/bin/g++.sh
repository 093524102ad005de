#!/usr/bin/env bash
# The host compiler, with the emulator's precompiled header, which takes half a minute off each binding.
if [[ $* == *torch/csrc/api* ]]; then
  set -- "$@" -include-pch "$ASCEND_HOME_PATH/torch.pch" -fPIC
fi
exec clang++ "$@"
