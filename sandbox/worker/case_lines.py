"""The lines of a file of cases, in either layout."""

from __future__ import annotations

import contextlib
import json
import math
import re
from typing import Any, Iterator

import torch

from .operators import BadFile

# As PyTorch, NumPy, CANN and C write a dtype: torch.half, np.float32, DT_BF16, ACL_FLOAT, FP32, i32, int32_t.
DTYPE = re.compile(r"(?:torch\.|np\.|numpy\.|dt_|acl_)?(?:(fp|f|bf|i|u)(\d+)|(\w+?))(?:_t|_)?")
LONG_PREFIXES = {"fp": "float", "f": "float", "bf": "bfloat", "i": "int", "u": "uint"}
MAX_RANK = 32


@contextlib.contextmanager
def reading(place: str) -> Iterator[None]:
    """Blames what goes wrong inside on that file or line."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise BadFile(f"{place}: {error.msg}; each case must be one whole value in JSON") from None
    except KeyError as error:
        raise BadFile(f"{place}: the key {error} is missing") from None
    except RecursionError:
        raise BadFile(f"{place}: it nests too deeply") from None
    except (ValueError, TypeError, AttributeError, IndexError, ArithmeticError) as error:
        raise BadFile(f"{place}: {error}") from None


def parse_lines(name: str, lines: list[tuple[int, str]]) -> list[tuple[str, Any]]:
    """Each line's place and value."""
    parsed = []
    for number, text in lines:
        with reading(f"{name}:{number}"):
            parsed.append((f"{name}:{number}", json.loads(text)))
    return parsed


def read_dtype(name: Any) -> torch.dtype:
    match = DTYPE.fullmatch(str(name).strip().lower())
    word = "" if match is None else match[3] or LONG_PREFIXES[match[1]] + match[2]
    dtype = vars(torch).get("bool" if word == "boolean" else word)
    if not isinstance(dtype, torch.dtype):
        raise ValueError(f"{name!r} is no dtype of this PyTorch")
    return dtype


def read_type(item: dict[str, Any]) -> str:
    return str(item["type"]).strip().lower()


def unquoted(value: Any) -> Any:
    """A length that a spreadsheet or a template has made a string."""
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


def read_shape(shape: Any) -> list[int]:
    shape = list(map(unquoted, shape)) if isinstance(shape, list) else shape
    if not isinstance(shape, list) or not all(is_whole(length) and length >= 0 for length in shape):
        raise ValueError(f"the shape {shape!r:.80} is not a list of whole numbers")
    if len(shape) > MAX_RANK:
        raise ValueError(f"a shape has {len(shape)} axes, where {MAX_RANK} is the limit")
    return [int(length) for length in shape]


def is_whole(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


def size_in_bytes(shape: list[int], dtype: torch.dtype) -> int:
    return math.prod(shape) * torch.empty(0, dtype=dtype).element_size()
