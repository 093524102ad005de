#!/usr/bin/env python3
print("Nothing is built here: evaluate_ascendc.sh and verification_ascendc.py build the kernel as they check it.")
