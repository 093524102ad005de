#!/usr/bin/env bash
# Prints what the test last wrote for it.
cat "$OPSMITH_ASCEND_ROOT/npu-smi.txt"
