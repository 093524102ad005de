"""Opens the operator that the judge has described in `operator.json`."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

from .definition import open_definition
from .numbered import open_numbered
from .operators import Operator


def new_folder() -> Path:
    """For an operator to run from. Errors are explained by their lines under it."""
    return Path(tempfile.mkdtemp(prefix="operator-"))


def open_operator(described: bytes, folder: Path) -> Operator:
    description = json.loads(described)
    return (open_definition if "definition" in description else open_numbered)(description, folder)
