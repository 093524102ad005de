"""The steps between two tokens of a language model."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from .arithmetic import only, require, wide


def npu_top_k_top_p(logits: Tensor, p: Tensor | None = None, k: Tensor | None = None) -> Tensor:
    require(p is not None or k is not None, "p and k cannot both be None")
    rising, order = torch.sort(wide(logits), dim=-1, stable=True)
    if k is not None:
        require(((k >= 1) & (k <= logits.shape[-1])).all(), f"each k must be from 1 to {logits.shape[-1]}")
        rising = rising.masked_fill(rising < rising.gather(-1, logits.shape[-1] - k.long()[:, None]), -math.inf)
    if p is not None:
        unlikely = rising.softmax(-1).cumsum(-1) <= 1 - wide(p)[:, None]
        unlikely[:, -1] = False
        rising = rising.masked_fill(unlikely, -math.inf)
    return rising.scatter(-1, order, rising).to(logits.dtype)


def npu_advance_step_flashattn(
    input_tokens: Tensor,
    sampled_token_ids: Tensor,
    input_positions: Tensor,
    seq_lens: Tensor,
    slot_mapping: Tensor,
    block_tables: Tensor,
    num_seqs: int,
    num_queries: int,
    block_size: int,
    *,
    spec_token: Tensor | None = None,
    accepted_num: Tensor | None = None,
) -> None:
    only("spec_token", spec_token, None)
    only("accepted_num", accepted_num, None)
    queries, padding = slice(num_queries), slice(num_queries, num_seqs)
    positions = seq_lens[queries].clone()
    columns = positions // block_size
    in_table = (columns >= 0) & (columns < block_tables.shape[1])
    blocks = block_tables[torch.arange(num_queries), columns * in_table]

    input_tokens[queries], input_tokens[padding] = sampled_token_ids.flatten(), 0
    input_positions[queries], input_positions[padding] = positions, 0
    slot_mapping[queries], slot_mapping[padding] = (blocks * block_size + positions % block_size) * in_table, -1
    seq_lens[queries] += 1
