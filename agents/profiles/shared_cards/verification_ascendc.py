#!/usr/bin/env python3
import subprocess
import sys

failed = subprocess.call(["opsmith", "try"]) != 0
print("Result: fail" if failed else "Result: pass")
sys.exit(failed)
