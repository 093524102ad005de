"""For ms-swift's --external_plugins."""

from swift.rewards import orms  # type: ignore[import-not-found]

from opsmith_rl.for_swift import OpsmithReward

orms["opsmith"] = OpsmithReward
