"""Rotary position embeddings, and the key-value cache that one of them fills."""

from __future__ import annotations

import torch
from torch import Tensor

from .arithmetic import halves, only, require, saturate, wide
from .norms import npu_rms_norm

CACHE_MODES = ("Norm", "PA", "PA_BNSD", "PA_NZ", "PA_BLK_BNSD", "PA_BLK_NZ")


def npu_rotary_mul(
    input: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str = "half", rotate: Tensor | None = None
) -> Tensor:
    only("rotary_mode", rotary_mode, "half", "interleave")
    x = wide(input)
    if rotate is not None:
        turned = x @ rotate.to(x.dtype)
    elif rotary_mode == "half":
        first, second = halves(x)
        turned = torch.cat([-second, first], -1)
    else:
        turned = torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)
    return (x * wide(r1) + turned * wide(r2)).to(input.dtype)


def npu_interleave_rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return npu_rotary_mul(torch.cat([x[..., ::2], x[..., 1::2]], -1), cos, sin)


def npu_kv_rmsnorm_rope_cache(
    kv: Tensor,
    gamma: Tensor,
    cos: Tensor,
    sin: Tensor,
    index: Tensor,
    k_cache: Tensor,
    ckv_cache: Tensor,
    *,
    k_rope_scale: Tensor | None = None,
    c_kv_scale: Tensor | None = None,
    k_rope_offset: Tensor | None = None,
    c_kv_offset: Tensor | None = None,
    v: Tensor | None = None,
    epsilon: float = 1e-5,
    cache_mode: str = "Norm",
    is_output_kv: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    only("k_rope_offset", k_rope_offset, None)
    only("c_kv_offset", c_kv_offset, None)
    only("v", v, None)
    only("cache_mode", cache_mode, *CACHE_MODES)
    require(kv.dim() == 4 and kv.shape[1] == 1, "kv must have the shape [batch, 1, sequence, hidden]")
    latent = npu_rms_norm(wide(kv[..., : len(gamma)]), gamma, epsilon)[0]
    key = npu_interleave_rope(wide(kv[..., len(gamma) :]), cos, sin)
    for cache, values, scale in ((k_cache, key, k_rope_scale), (ckv_cache, latent, c_kv_scale)):
        stored = values if scale is None else saturate(values * scale)
        write_cache(cache, stored[:, 0].to(cache.dtype), index, cache_mode)
    if not is_output_kv:
        key, latent = torch.zeros_like(key), torch.zeros_like(latent)  # The card leaves them unwritten.
    return k_cache, ckv_cache, key.to(kv.dtype), latent.to(kv.dtype)


def write_cache(cache: Tensor, tokens: Tensor, index: Tensor, mode: str) -> None:
    """`tokens` is [batch, sequence, width]. A negative index leaves its token out."""
    batch, length, width = tokens.shape
    page = cache.shape[2 if mode == "Norm" else 1]
    if "BLK" in mode:  # An index for each page of tokens.
        place = torch.arange(length)
        starts = index.reshape(batch, -1)[:, place // page]
        index = torch.where(starts < 0, starts, starts // page * page + place % page)
    index = index.reshape(batch, length)
    kept = index >= 0
    pages = torch.arange(batch)[:, None].expand_as(index) if mode == "Norm" else index // page
    require((index < (page if mode == "Norm" else len(cache) * page)).all(), "an index lies beyond the cache")
    # In NZ order, a page holds the first 32 bytes of all its tokens, then the next 32.
    piece = (32 if cache.dtype == torch.int8 else 16) if mode.endswith("NZ") else width
    pieces = cache.view(len(cache), width // piece, page, piece)
    pieces[pages[kept], :, index[kept] % page] = tokens[kept].reshape(-1, width // piece, piece)
