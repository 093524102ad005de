// Names that the API's documentation has and the emulator's headers do not, separated by spaces.
#pragma once

#include <string_view>

namespace opsmith::emulator {

// Functions, types and macros of Atlas A2 and A3.
constexpr std::string_view unemulated_names =
    "ASCENDC_TPL_ARGS_DECL ASCENDC_TPL_SEL ASCENDC_TPL_SEL_PARAM AddDeqRelu AddReluCast AdjustSoftMaxRes "
    "AscendAntiQuant AscendDequant AscendQuant BatchMatmulGetTmpBufSize BatchMatmulGetTmpBufSizeV2 BatchMatmulTiling "
    "BatchNorm BilinearInterpolation COPY_TILING_WITH_ARRAY COPY_TILING_WITH_STRUCT CastDeq CastDequant "
    "CheckLocalMemoryIA ConfusionTranspose ConfusionTransposeTiling Conv3D Conv3DBackpropFilter Conv3DBackpropInput "
    "Conv3DBpInputTiling Conv3dApi Conv3dBpFilterTiling Conv3dTiling Conv3dTilingApi ConvBackpropApi ConvCommonApi "
    "CountBitsCntSameAsSignBit CountLeadingZero Crd2Idx CreateCubeResGroup CubeResGroupHandle DEVICE_IMPL_OP_OPTILING "
    "DataCachePreload DataCopyCO12DstParams DataCopyEnhancedParams DataSyncBarrier DeepNorm DeepNormTiling Digamma "
    "DropOut DumpAccChkPoint EXTERN_IMPL_BUFPOOL GET_TILING_DATA_PTR_WITH_STRUCT GET_TPL_TILING_KEY GetArchVersion "
    "GetBasicConfig GetBitCount GetCmpMask GetCtrlSpr GetHcclContext GetIBShareNormConfig GetICachePreloadStatus "
    "GetMMConfig GetMatmulApiTiling GetProgramCounter GetReduceRepeatMaxMinSpr GetReduceRepeatSumSpr GetSFFValue "
    "GetSaturationFlag GetSpecialMDLConfig GetStoreAtomicConfig GmAlloc GmFree GroupBarrier GroupNorm GroupNormTiling "
    "Hccl IBSet IBWait ICPU_RUN_KF ICPU_SET_TILING_KEY ICachePreLoad InitDetermineComputeWorkspace "
    "IsBasicBlockInSoftMax KfcWorkspace LayerNorm LayerNormGrad LayerNormGradBeta LayerNormTiling ListTensorDesc "
    "LoadData3DParamsV1 LoadDataWithSparse LoadImageToLocal MakeCoord MakeLayout MakeShape MakeStride MakeTensorTrait "
    "MatmulCallBackFunc MatmulGetTmpBufSize MatmulGetTmpBufSizeV2 MatmulPolicy Mc2CcTilingConfig MetricsProfStart "
    "MetricsProfStop MmadWithSparse MulCast MultiCoreMatmulGetTmpBufSize MultiCoreMatmulGetTmpBufSizeV2 Normalize "
    "NotifyNextBlock Nz2NdParamsFull Pad PadTiling PrintTimeStamp REGISTER_NONE_TILING REGISTER_TILING_FOR_TILINGKEY "
    "ReadGmByPassDCache ReduceAll ReduceAny ReduceDataBlock ReducePairElem ReduceRepeat ReduceXorSum RmsNorm "
    "RmsNormTiling SelectWithBytesMask SelectWithBytesMaskShapeInfo SetAippFunctions SetAtomicType SetCmpMask "
    "SetCtrlSpr SetFixpipeNz2ndFlag SetFixpipePreQuantFlag SetHcclContext SetKernelMode SetLoadDataBoundary "
    "SetLoadDataRepeat SetMMColumnMajor SetMMRowMajor SetNextTaskStart SetSaturationFlag SetStoreAtomicConfig "
    "SliceInfo SoftmaxConfig SoftmaxFlash SoftmaxFlashV3 SoftmaxGrad SoftmaxGradFront SubReluCast TILING_KEY_LIST "
    "TRACE_START TRACE_STOP TSCM TensorDesc TensorTrait TopK TopKInfo TopkTiling TransData UnPad UnPadTiling "
    "WaitPreBlock WaitPreTaskEnd WelfordFinalize WelfordUpdate WriteGmByPassDCache ascendc_assert int4b_t";

// What their hosts call.
constexpr std::string_view unemulated_host_names =
    "GetAscendAntiQuantMaxMinTmpSize GetAscendAntiQuantMaxTmpSize GetAscendAntiQuantMinTmpSize "
    "GetAscendAntiQuantTmpBufferFactorSize GetAscendDequantMaxMinTmpSize GetAscendDequantTmpBufferFactorSize "
    "GetAscendQuantMaxMinTmpSize GetAscendQuantTmpBufferFactorSize GetAxpyMaxMinTmpSize GetAxpyTmpBufferFactorSize "
    "GetBatchNormMaxMinTmpSize GetBatchNormNDTilingInfo GetConfusionTransposeMaxMinTmpSize "
    "GetConfusionTransposeOnlyTilingInfo GetConfusionTransposeTilingInfo GetDeepNormMaxMinTmpSize "
    "GetDeepNormTilingInfo GetDigammaMaxMinTmpSize GetDigammaTmpBufferFactorSize GetDropOutMaxMinTmpSize "
    "GetDropOutMaxTmpSize GetDropOutMinTmpSize GetExpMaxMinTmpSize GetExpTmpBufferFactorSize GetGroupNormMaxMinTmpSize "
    "GetGroupNormNDTilingInfo GetLayerNormGradBetaMaxMinTmpSize GetLayerNormGradBetaNDTilingInfo "
    "GetLayerNormGradMaxMinTmpSize GetLayerNormGradNDTilingInfo GetLayerNormMaxMinTmpSize GetLayerNormNDTilingInfo "
    "GetLayerNormNDTillingInfo GetNormalizeMaxMinTmpSize GetPadMaxMinTmpSize GetReduceAllMaxMinTmpSize "
    "GetReduceAnyMaxMinTmpSize GetReduceXorSumMaxMinTmpSize GetRmsNormMaxMinTmpSize GetRmsNormTilingInfo "
    "GetSelectMaxMinTmpSize GetSelectMaxTmpSize GetSelectMinTmpSize GetSelectWithBytesMaskMaxMinTmpSize "
    "GetSelectWithBytesMaskMaxTmpSize GetSelectWithBytesMaskMinTmpSize GetSoftMaxFlashMaxTmpSize "
    "GetSoftMaxFlashMinTmpSize GetSoftMaxFlashV3MaxMinTmpSize GetSoftMaxGradMaxTmpSize GetSoftMaxGradMinTmpSize "
    "GetTopKMaxMinTmpSize GetTransDataMaxMinTmpSize GetTransposeMaxMinTmpSize GetTransposeTilingInfo "
    "GetUnPadMaxMinTmpSize GetWelfordFinalizeMaxMinTmpSize GetWelfordUpdateMaxMinTmpSize PadTilingFunc "
    "SoftMaxFlashTilingFunc SoftMaxFlashV3TilingFunc SoftMaxGradTilingFunc TopKTilingFunc UnPadTilingFunc";

// The members of classes.
constexpr std::string_view unemulated_members =
    "AICPU AsyncGetTensorC CalcTschNumBlocks Comment DataTypeForBinQuery DataTypeList DestroyWithoutPipeAll "
    "EnableFallBack EnableL1BankConflictOptimise EnableMultiCoreSplitK Follow FormatForBinQuery FormatList "
    "FormatMatchMode GetBaseAddr GetBatchC GetBatchTensorC GetCoreMemBw GetCoreNumVector GetCurNpuArch "
    "GetDynamicInputShape GetListFloat GetOffsetC GetResCubeGroupWorkSpaceSize GetResGroupBarrierWorkSpaceSize HostCPU "
    "IgnoreContiguous InitBufHandle InitSpmBuffer InitStartBufHandle InitValue IterateNBatch "
    "LaunchWithZeroEleOutputTensors ListFloat MC2 OutputShapeDependOnCompute ReadSpmBuffer ReserveLocalMemory "
    "ScalarList SetALayout SetBLayout SetBatchInfoForNormal SetCLayout SetCheckSupport SetDoubleBuffer "
    "SetInferShapeRange SetMadType SetMatmulConfigParams SetNeedAtomic SetOpSelectFormat SetOpSpecInfo "
    "SetOpSupportInfo SetParamGeneralize SetScheduleMode SetSelfDefineData SetSingleRange SetSparse SetSparseIndex "
    "SetSplitK SetSplitRange SetUserDefInfo ValueDepend Version WriteSpmBuffer";

constexpr std::string_view unemulated_tensor_members = "GetPosition GetUserTag Print SetUserTag ToFile";

constexpr std::string_view unemulated_headers =
    "kernel_operator_list_tensor_intf.h ascendc/host_api/tiling/template_argument.h tikicpulib.h";

// Only other chips have these.
constexpr std::string_view names_not_on_a2 =
    "AbsSub AllocMutexID Ands AntiQuantize AtomicAdd AtomicCas AtomicExch AtomicMax AtomicMin BitwiseAnd BitwiseNot "
    "BitwiseOr BitwiseXor BroadCastVecToMM Clamp ClearSpr Conv2D DataCopyL1ToUB DeInterleave Dequantize Divs ExpSub "
    "Fma Gemm GetRuntimeUBSize GetSpr GetSsbufBaseAddr GetUBSizeInBytes GetVecLen Hypot Interleave IsFinite IsInf "
    "IsNan LoadDataUnzip LoadDataWithStride LoadUnzipIndex Lock LogicalAnd LogicalAnds LogicalNot LogicalOr LogicalOrs "
    "LogicalXor MarkStamp MmadMx MrgSort4 Mull MulsCast Mutex NdDmaDci Neg NumericLimits Ors PhiloxRandom Prelu "
    "ProposalConcat ProposalExtract Quantize ReleaseMutexID ResetCtrlSpr ResetLoopModePara Rint RpSort16 Scatter "
    "SetFixPipeAddr SetFixPipeClipRelu SetLoadDataRepeatWithStride SetLoopModePara SinCos Subs Truncate Unlock "
    "VectorPadding Where";

constexpr std::string_view members_not_on_a2 =
    "SetAntiQuantScalar SetAntiQuantVector SetScaleAType SetScaleBType SetTensorScaleA SetTensorScaleB";

}  // namespace opsmith::emulator
