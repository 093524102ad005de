"""The parts of the judge that need PyTorch. They run in jails, in the user's Python (3.8 or later)."""
