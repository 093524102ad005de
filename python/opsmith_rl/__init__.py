"""Rewards from opsmith's judge. `for_trl`, `for_verl` and `for_swift` fit them to each trainer."""

from opsmith_rl.client import Candidate, Client, Judgement, Prompt
from opsmith_rl.errors import OpsmithError, Refused, Unreachable, Unscored

__all__ = ["Candidate", "Client", "Judgement", "OpsmithError", "Prompt", "Refused", "Unreachable", "Unscored"]
