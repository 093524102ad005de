"""The routing of a mixture of experts."""

from __future__ import annotations

import torch
from torch import Tensor

from .arithmetic import only, require, wide


def npu_moe_gating_top_k_softmax(
    x: Tensor, finished: Tensor | None = None, k: int = 1
) -> tuple[Tensor, Tensor, Tensor]:
    require(0 < k <= x.shape[-1], f"k must be from 1 to {x.shape[-1]}")
    ranked = torch.sort(wide(x).softmax(-1), dim=-1, descending=True, stable=True)
    weights, experts = (part[..., :k].contiguous() for part in ranked)
    if finished is not None:
        experts = experts.masked_fill(finished[..., None], x.shape[-1])
    rows = torch.arange(experts.numel(), dtype=torch.int32).reshape(k, -1).t().contiguous()
    return weights.to(x.dtype), experts.int(), rows.view(experts.shape)


def npu_moe_init_routing(
    x: Tensor, row_idx: Tensor, expert_idx: Tensor, active_num: int
) -> tuple[Tensor, Tensor, Tensor]:
    require(active_num >= 0, "active_num cannot be negative")
    experts, order = torch.sort(expert_idx.flatten(), stable=True)
    sources = row_idx.flatten()[order].long()
    destinations = torch.zeros_like(experts)
    destinations[sources] = torch.arange(len(sources), dtype=experts.dtype)
    return x[sources[: active_num * expert_idx.shape[1]] % len(x)], destinations, experts


def npu_moe_compute_expert_tokens(sorted_expert_for_source_row: Tensor, num_expert: int) -> Tensor:
    experts = sorted_expert_for_source_row.contiguous()
    return torch.searchsorted(experts, torch.arange(num_expert, dtype=experts.dtype), right=True).to(experts.dtype)


def npu_moe_finalize_routing(
    expanded_permuted_rows: Tensor,
    skip1: Tensor | None,
    skip2: Tensor | None,
    bias: Tensor | None,
    scales: Tensor | None,
    expanded_src_to_dst_row: Tensor,
    export_for_source_row: Tensor | None,
    drop_pad_mode: int | None = 0,
    k: int | None = 1,
) -> Tensor:
    only("drop_pad_mode", drop_pad_mode, None, 0, 1, 2, 3)
    k = (k or 1) if scales is None else scales.shape[1]
    rows = expanded_permuted_rows.flatten(0, -2)
    places = expanded_src_to_dst_row.long()
    places = places.reshape(-1, k).t() if drop_pad_mode in (2, 3) else places.reshape(k, -1)

    total = wide(rows.new_zeros(places.shape[1], rows.shape[1]))
    for skip in (skip1, skip2):
        total = total if skip is None else total + wide(skip)
    for choice, place in enumerate(places):
        term = wide(rows[place]).masked_fill((place == -1)[:, None], 0)  # A token that its expert had no room for.
        if bias is not None:
            if export_for_source_row is None:
                raise ValueError("a bias needs each row's experts")
            term = term + wide(bias[export_for_source_row[:, choice].long()])
        total = total + (term if scales is None else term * wide(scales[:, choice, None]))
    return total.to(rows.dtype)
