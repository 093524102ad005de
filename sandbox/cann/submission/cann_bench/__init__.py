"""Kernels that opsmith has judged, with one function for each operator in operators.json."""

from . import _kernels

globals().update(_kernels.functions())
