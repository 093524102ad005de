#!/usr/bin/env bash
if opsmith try; then
  echo 'Result: pass'
else
  echo 'Result: fail'
  exit 1
fi
