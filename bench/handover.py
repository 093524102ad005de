"""How long an emulated card stands idle between two runs while work waits. The target is 100 ms.

Each candidate launches its kernel, holds the card, and fails with the times of its first launch and of its end.
"""

from __future__ import annotations

import re
import statistics

from campaigns import COPY_THE_EXAMPLE, scratch_user

AGENTS = 4
TRIES = 8
TIMED = (
    's/^        return result/        at = time.time(); time.sleep(2); raise Exception(f"from {at} to {time.time()}")/'
)
AGENT = f"""{COPY_THE_EXAMPLE}; sed -i '{TIMED}; 1i import time' model_new_ascendc.py
for n in $(seq {TRIES}); do opsmith try; done"""


def main() -> None:
    with scratch_user(AGENTS) as user:
        run = user.run("--ids", "all", "--npu-list", 0, "--rounds", 1, "--agent-command", AGENT)
        run.wait()
        said = "".join(log.read_text() for log in user.folder.glob("out/.opsmith/attempts/*/agent.log"))
    runs = sorted({(float(start), float(end)) for start, end in re.findall(r"from ([\d.]+) to (\d+\.\d+)", said)})
    # Among the first and the last, work does not always wait, and final verdicts come between.
    gaps = sorted(1000 * (after[0] - before[1]) for before, after in zip(runs[AGENTS:], runs[AGENTS + 1 : -AGENTS]))
    print(f"{len(gaps)} handovers: median {statistics.median(gaps):.0f} ms, longest {gaps[-1]:.0f} ms")


if __name__ == "__main__":
    main()
