"""Every operator that has a CPU version, by its name in torch_npu."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

from . import activations, boxes, decoding, experts, norms, optimisers, plain, quantisation, rotary, samples, scatter


class CpuVersion(NamedTuple):
    compute: Callable[..., Any]
    samples: Callable[[], samples.Calls]
    remark: str = ""  # What the author of a kernel could not guess. The verdict repeats it.
    varies: bool = False  # Whether the vendor's results depend on the chip or on the version of CANN.


VERSIONS = (
    CpuVersion(activations.npu_fast_gelu, samples.elementwise),
    CpuVersion(activations.npu_gelu, samples.gelu),
    CpuVersion(activations.npu_gelu_mul, samples.gelu),
    CpuVersion(activations.npu_mish, samples.elementwise),
    CpuVersion(activations.npu_scaled_masked_softmax, samples.masked_softmax),
    CpuVersion(activations.npu_silu, samples.elementwise),
    CpuVersion(activations.npu_swiglu, samples.elementwise),
    CpuVersion(
        boxes.npu_iou,
        samples.iou,
        "computes in float16, and adds 0.01 to each side of a box's area, but not of an overlap's",
        varies=True,
    ),
    CpuVersion(
        decoding.npu_advance_step_flashattn,
        samples.advance_step,
        "gives the sequences from num_queries on the token 0, the position 0 and the slot -1, "
        "and a position beyond its row of block_tables the slot 0",
        varies=True,
    ),
    CpuVersion(decoding.npu_top_k_top_p, samples.top_k_top_p),
    CpuVersion(experts.npu_moe_compute_expert_tokens, samples.expert_tokens),
    CpuVersion(experts.npu_moe_finalize_routing, samples.finalize_routing),
    CpuVersion(experts.npu_moe_gating_top_k_softmax, samples.gating, "puts the lower of two equal experts first"),
    CpuVersion(experts.npu_moe_init_routing, samples.init_routing),
    CpuVersion(norms.npu_add_rms_norm, samples.add_rms_norm),
    CpuVersion(norms.npu_gemma_rms_norm, samples.rms_norm),
    CpuVersion(norms.npu_group_norm_silu, samples.group_norm_silu),
    CpuVersion(norms.npu_group_norm_swish, samples.group_norm_swish),
    CpuVersion(norms.npu_rms_norm, samples.rms_norm),
    CpuVersion(optimisers.npu_apply_adam, samples.adam),
    CpuVersion(plain.npu_dtype_cast, samples.dtype_cast),
    CpuVersion(plain.npu_format_cast, samples.format_cast),
    CpuVersion(plain.npu_linear, samples.linear),
    CpuVersion(quantisation.npu_anti_quant, samples.anti_quant),
    CpuVersion(quantisation.npu_dequant_swiglu_quant, samples.dequant_swiglu_quant),
    CpuVersion(quantisation.npu_dynamic_quant, samples.dynamic_quant),
    CpuVersion(quantisation.npu_dynamic_quant_asymmetric, samples.dynamic_quant),
    CpuVersion(quantisation.npu_quantize, samples.quantize),
    CpuVersion(quantisation.npu_swiglu_quant, samples.swiglu_quant, "returns a scale of zeros if quant_mode is 0"),
    CpuVersion(quantisation.npu_weight_quant_batchmatmul, samples.weight_quant_matmul),
    CpuVersion(rotary.npu_interleave_rope, samples.interleave_rope),
    CpuVersion(
        rotary.npu_kv_rmsnorm_rope_cache, samples.kv_cache, "returns zeros after the caches, unless is_output_kv is set"
    ),
    CpuVersion(rotary.npu_rotary_mul, samples.rotary_mul),
    CpuVersion(scatter.npu_quant_scatter, samples.quant_scatter),
    CpuVersion(scatter.npu_quant_scatter_, samples.quant_scatter),
    CpuVersion(scatter.npu_scatter_nd_update, samples.scatter_nd_update),
    CpuVersion(scatter.npu_scatter_nd_update_, samples.scatter_nd_update),
)
OPERATORS = {version.compute.__name__: version for version in VERSIONS}
OPERATORS["fast_gelu"] = OPERATORS["npu_fast_gelu"]
