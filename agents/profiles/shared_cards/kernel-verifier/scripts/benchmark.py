#!/usr/bin/env python3
"""The cards are shared, so nothing is timed here. Where there is a card, opsmith times the kernel after each round."""

import argparse
import json
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--op_name", required=True)
parser.add_argument("--output", type=Path)
given = parser.parse_known_args()[0]
untimed = {"avg_latency_ms": None}
times = {"framework": untimed, "implementation": untimed, "speedup_vs_torch": None}
if given.output:
    given.output.write_text(json.dumps({"op_name": given.op_name, **times, "per_shape_results": [], "note": __doc__}))
print(__doc__)
