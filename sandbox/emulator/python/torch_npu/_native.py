"""The compiled half of the device, which opsmith builds on first use and puts on sys.path."""

import importlib

import torch  # noqa: F401  (loads the libraries that the extension links)

native = importlib.import_module("_opsmith_npu")
