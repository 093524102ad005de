"""Operators an hour with shared cards, against the old policy: operators dealt in advance, one agent pinned to a card.

Both run at once, on emulated cards of their own, through whole blocks of the same scripted work: an agent thinks for a
log-normal time, and then its candidate holds a card for 5% of the mean attempt. The targets are a ratio of 10, and
cards over 80% busy while work waits.
"""

from __future__ import annotations

import argparse
import math
import random
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from campaigns import COPY_THE_EXAMPLE, User, scratch_user

BLOCK = 8
SIGMA = 1.0


def agent(operators: int, hold: float) -> str:
    normal = statistics.NormalDist(0, SIGMA)
    block = [math.exp(normal.inv_cdf((index + 0.5) / BLOCK)) for index in range(BLOCK)]
    block = [19 * hold * each / statistics.mean(block) for each in block]
    dice = random.Random(1)
    thinking = " ".join(f"{each:.1f}" for _ in range(operators // BLOCK) for each in dice.sample(block, BLOCK))
    holds_once = (
        f"s/^        result:/        PAUSES and time.sleep(PAUSES.pop())\\n&/; 1i import time; PAUSES = [{hold}]"
    )
    return (
        f"thinking=(0 {thinking}); sleep ${{thinking[${{OPSMITH_OPERATOR%_*}}]}}; "
        f"{COPY_THE_EXAMPLE}; sed -i '{holds_once}' model_new_ascendc.py"
    )


def operators_an_hour(user: User, runs: list[subprocess.Popen[str]]) -> float:
    start = time.monotonic()
    assert [run.wait() for run in runs] == [0] * len(runs)
    return len(user.operators()) * 3600 / (time.monotonic() - start)


def busy_share_while_work_waits(user: User, run: subprocess.Popen[str]) -> float:
    looks = []
    while run.poll() is None:
        status = user.status()
        if any(campaign.get("summary", {}).get("pending") for campaign in status["campaigns"]):
            looks.append((time.monotonic(), statistics.mean(card["busy_seconds"] for card in status["devices"])))
        time.sleep(1)
    (start, before), (end, after) = next(look for look in looks if look[1] > 0), looks[-1]
    return float((after - before) / (end - start))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=1, help="each takes about one and a half cores")
    parser.add_argument("--hold", type=float, default=3, help="seconds on a card")
    options = parser.parse_args()
    cards, many = options.cards, 20 * BLOCK * options.cards
    usual = ["--strict", "--rounds", 1, "--agent-command", agent(many, options.hold)]

    with scratch_user(BLOCK * cards) as old, scratch_user(many) as new, ThreadPoolExecutor() as pool:
        warming = old.run("--ids", 1, "--agent-command", COPY_THE_EXAMPLE, output="warm")
        assert warming.wait() == 0
        hands = [",".join(map(str, range(card + 1, BLOCK * cards + 1, cards))) for card in range(cards)]
        pinned = [
            old.run("--ids", ids, "--npu", card, "--device-mode", "pin", *usual) for card, ids in enumerate(hands)
        ]
        shared = new.run("--ids", "all", "--npu-list", f"0-{cards - 1}", "--jobs", 30 * cards, *usual)
        rates = pool.submit(operators_an_hour, old, pinned), pool.submit(operators_an_hour, new, [shared])
        busy = busy_share_while_work_waits(new, shared)
        before, after = (rate.result() for rate in rates)
    print(f"operators an hour: {before:.0f} pinned, {after:.0f} shared; ratio {after / before:.1f}")
    print(f"cards busy while work waits: {busy:.0%}")


if __name__ == "__main__":
    main()
