#!/usr/bin/env python3
"""The cards are shared, so opsmith try checks the implementation. One that passes becomes the workspace's candidate."""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

CANDIDATE = Path(os.environ["OPSMITH_WORKSPACE"], os.environ["OPSMITH_OPERATOR"] + "_generated.py")


def try_as_candidate(source: bytes) -> dict[str, Any]:
    """A failed or interrupted attempt at more speed must not replace a kernel that is there."""
    kept = CANDIDATE.read_bytes() if CANDIDATE.exists() else source
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        CANDIDATE.write_bytes(source)
        done = subprocess.run(["opsmith", "try", "--json"], stdout=subprocess.PIPE, check=False)
        kept = source if done.returncode == 0 else kept
    finally:
        CANDIDATE.write_bytes(kept)
    verdict: dict[str, Any] = json.loads(done.stdout) if done.stdout else sys.exit(done.returncode)
    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--op_name", required=True)
    parser.add_argument("--verify_dir", type=Path, default=Path())
    parser.add_argument("--triton_impl_name", default="triton_ascend_impl")
    parser.add_argument("--output", type=Path)
    given = parser.parse_known_args()[0]
    file = given.verify_dir / f"{given.op_name}_{given.triton_impl_name}.py"
    if not file.is_file():
        parser.error(f"there is no {file}")

    verdict = try_as_candidate(file.read_bytes())
    passed, has_failed = verdict["cases"]["passed"], verdict["status"] != "PASSED"
    failed = max(verdict["cases"]["failed"], has_failed)  # A derived case or a race may be all that failed.
    advice = (verdict.get("diagnosis") or {}).get("feedback", "")
    failure = {"case_idx": None, "input_desc": [], "error_type": verdict["status"], "error_msg": verdict["message"]}
    result = {
        "op_name": given.op_name,
        "total_cases": passed + failed,
        "passed_cases": passed,
        "failed_cases": failed,
        "failures": [failure] if has_failed else [],
    }
    (given.output or given.verify_dir / "verify_result.json").write_text(json.dumps(result, indent=2))
    print("\n".join(filter(None, [verdict["status"], verdict["message"], advice, *verdict["notes"]])))
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
