"""The parts of the judge that need PyTorch. They run in jails, in the user's Python (3.8 or later)."""

import gc

# Importing PyTorch makes a million objects and frees none, so collecting meanwhile only costs time.
gc.set_threshold(1_000_000)
