#!/usr/bin/env bash
# Stands in for the driver's tool. A test may leave what it is to print in npu-smi.txt.
[[ ! -e $OPSMITH_ASCEND_ROOT/npu-smi.txt ]] || exec cat "$OPSMITH_ASCEND_ROOT/npu-smi.txt"
for node in "$OPSMITH_ASCEND_ROOT"/dev/davinci[0-9]*; do
  echo "| ${node##*davinci}     910B3    | OK            | 0.0      0       0    / 0             |"
  echo "| 0              | 0000:00:00.0  | 0        0    / 0     0    / 65536  |"
done
