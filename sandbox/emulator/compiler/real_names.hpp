// Names that the API's documentation has and the emulator's headers do not, separated by spaces.
#pragma once

#include <string_view>

namespace opsmith::emulator {

// Functions, types and macros of Atlas A2 and A3.
constexpr std::string_view unemulated_names =
    "ASCENDC_TPL_ARGS_DECL ASCENDC_TPL_SEL AddDeqRelu AddReluCast AdjustSoftMaxRes AscendAntiQuant AscendDequant "
    "AscendQuant BatchMatmulTiling BatchNorm BilinearInterpolation COPY_TILING_WITH_ARRAY COPY_TILING_WITH_STRUCT "
    "CastDeq CastDequant CheckLocalMemoryIA ConfusionTranspose ConfusionTransposeTiling CountBitsCntSameAsSignBit "
    "CountLeadingZero CreateCubeResGroup CubeResGroupHandle DataCachePreload DataCopyCO12DstParams "
    "DataCopyEnhancedParams DataSyncBarrier DeepNorm DeepNormTiling Digamma DropOut DumpAccChkPoint "
    "GET_TILING_DATA_PTR_WITH_STRUCT GET_TPL_TILING_KEY GetArchVersion GetBasicConfig GetBitCount GetCmpMask "
    "GetIBShareNormConfig GetMMConfig GetMatmulApiTiling GetProgramCounter GetReduceRepeatMaxMinSpr "
    "GetReduceRepeatSumSpr GetSFFValue GetSpecialMDLConfig GetStoreAtomicConfig GroupBarrier GroupNorm GroupNormTiling "
    "Hccl IBSet IBWait ICachePreLoad InitDetermineComputeWorkspace IsBasicBlockInSoftMax KfcWorkspace LayerNorm "
    "LayerNormGrad LayerNormGradBeta LayerNormTiling ListTensorDesc LoadData3DParamsV1 LoadDataWithSparse "
    "LoadImageToLocal MakeCoord MakeLayout MakeShape MakeStride MetricsProfStart MetricsProfStop MmadWithSparse "
    "MulCast "
    "Normalize NotifyNextBlock Nz2NdParamsFull Pad PadTiling PrintTimeStamp REGISTER_NONE_TILING "
    "REGISTER_TILING_FOR_TILINGKEY ReadGmByPassDCache ReduceAll ReduceAny ReduceDataBlock ReducePairElem ReduceRepeat "
    "ReduceXorSum RmsNorm RmsNormTiling SelectWithBytesMask SelectWithBytesMaskShapeInfo SetAippFunctions "
    "SetAtomicType "
    "SetCmpMask SetFixpipeNz2ndFlag SetFixpipePreQuantFlag SetLoadDataBoundary SetLoadDataRepeat SetNextTaskStart "
    "SetStoreAtomicConfig SliceInfo SoftmaxConfig SoftmaxFlash SoftmaxFlashV3 SoftmaxGrad SoftmaxGradFront SubReluCast "
    "TILING_KEY_LIST TSCM TensorDesc TensorTrait TopK TopKInfo TopkTiling TransData UnPad UnPadTiling WaitPreBlock "
    "WaitPreTaskEnd WelfordFinalize WelfordUpdate WriteGmByPassDCache ascendc_assert int4b_t";

// Their classes' members.
constexpr std::string_view unemulated_members =
    "AsyncGetTensorC CalcTschNumBlocks DataTypeList DestroyWithoutPipeAll EnableMultiCoreSplitK Follow FormatList "
    "GetBaseAddr GetBatchC GetBatchTensorC GetCoreMemBw GetCoreNumVector GetCurNpuArch GetDynamicInputShape "
    "GetListFloat GetOffsetC IgnoreContiguous InitBufHandle InitSpmBuffer InitStartBufHandle "
    "InitValue IterateNBatch ListFloat OutputShapeDependOnCompute ReadSpmBuffer ReserveLocalMemory SetALayout "
    "SetBLayout "
    "SetBatchInfoForNormal SetCLayout SetCheckSupport SetDoubleBuffer SetInferShapeRange SetMadType "
    "SetMatmulConfigParams SetNeedAtomic SetScheduleMode SetSelfDefineData SetSingleRange SetSparse SetSparseIndex "
    "SetSplitK SetSplitRange SetUserDefInfo ValueDepend WriteSpmBuffer";

constexpr std::string_view unemulated_tensor_members = "GetPosition GetUserTag SetUserTag";

constexpr std::string_view unemulated_headers =
    "kernel_operator_list_tensor_intf.h ascendc/host_api/tiling/template_argument.h tikicpulib.h";

// Only other chips have these.
constexpr std::string_view names_not_on_a2 =
    "AbsSub AllocMutexID Ands AntiQuantize AtomicAdd AtomicCas AtomicExch AtomicMax AtomicMin BitwiseAnd BitwiseNot "
    "BitwiseOr BitwiseXor BroadCastVecToMM Clamp Conv2D DeInterleave Dequantize Divs ExpSub Fma Gemm GetRuntimeUBSize "
    "GetUBSizeInBytes GetVecLen Hypot Interleave IsFinite IsInf IsNan LoadDataUnzip LoadDataWithStride Lock LogicalAnd "
    "LogicalAnds LogicalNot LogicalOr LogicalOrs LogicalXor MmadMx MrgSort4 Mull MulsCast Mutex NdDmaDci Neg "
    "NumericLimits Ors PhiloxRandom Prelu ProposalConcat ProposalExtract Quantize ReleaseMutexID ResetLoopModePara "
    "Rint "
    "RpSort16 Scatter SetLoadDataRepeatWithStride SetLoopModePara SinCos Subs Truncate Unlock VectorPadding Where";

}  // namespace opsmith::emulator
