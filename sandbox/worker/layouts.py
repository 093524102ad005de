"""Opens the operator that the judge has described in `operator.json`."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path

from .cann_bench import open_cann_bench
from .definition import open_definition
from .numbered import open_numbered
from .operators import Operator


def new_folder() -> Path:
    """For an operator to run from. Errors are explained by their lines under it."""
    return Path(tempfile.mkdtemp(prefix="operator-"))


def staged(path: str) -> str:
    """A jail that cannot pass through to a file has a copy, under the same path below one of these folders."""
    roots = filter(None, os.environ.get("OPSMITH_STAGED", "").split(":"))
    return next((root + path for root in roots if os.path.lexists(root + path)), path)


def open_operator(described: bytes, folder: Path) -> Operator:
    description = json.loads(described)
    description["file"] = staged(description["file"])
    description["neighbours"] = [staged(path) for path in description.get("neighbours", [])]
    description["data"] = {name: staged(path) for name, path in description.get("data", {}).items()}
    if "golden" in description:
        return open_cann_bench(description, folder)
    return (open_definition if "definition" in description else open_numbered)(description, folder)
