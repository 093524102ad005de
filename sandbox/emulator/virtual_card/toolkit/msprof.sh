#!/usr/bin/env bash
# Stands in for `msprof --export=on --output=FOLDER`. The virtual card's runtime has already written the table.
set -euo pipefail
[[ $# == 2 && $1 == --export=on && $2 == --output=* ]] || exit 1
folder=${2#--output=}
mkdir -p "$folder/mindstudio_profiler_output"
cp "$folder/device_0/data/tasks.csv" "$folder/mindstudio_profiler_output/op_summary_1.csv"
