"""The parts of the judge that need PyTorch. They run in jails, in the user's Python (3.8 or later)."""

import gc

from . import meta_kernels

# Importing PyTorch makes a million objects and frees none, so collecting meanwhile only costs time.
gc.set_threshold(1_000_000)
meta_kernels.put_off()
