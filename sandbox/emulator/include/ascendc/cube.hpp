// The cube unit's basic calls: global memory to L1, to L0A and L0B, multiply into L0C, and back out.
#pragma once

#include "ascendc/copy.hpp"
#include "opsmith/cube_calls.hpp"

namespace AscendC {

template <typename T>
struct LoadData3DParamsV2 : ImageWindow {
  LoadData3DParamsV2() = default;
  LoadData3DParamsV2(const uint8_t padding[], uint16_t height, uint16_t width, uint16_t channels, uint16_t k_length,
                     uint16_t m_length, uint16_t k_start, uint16_t m_start, uint8_t stride_w, uint8_t stride_h,
                     uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w, uint8_t dilation_h, bool transposes,
                     bool small_k, T value, bool is_wide = false, bool is_tall = false, bool right_matrix = false)
      : ImageWindow{{padding[0], padding[1], padding[2], padding[3]},
                    height,
                    width,
                    channels,
                    k_length,
                    m_length,
                    k_start,
                    m_start,
                    stride_w,
                    stride_h,
                    filter_w,
                    filter_h,
                    dilation_w,
                    dilation_h,
                    transposes,
                    small_k,
                    is_wide,
                    is_tall,
                    right_matrix},
        padValue(value) {}

  T padValue = 0;
};

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params,
              emulator::Site site = emulator::Site::here()) {
  emulator::copy_to_fractals({"DataCopy", site}, dst.ref(), src.ref(), params);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params,
              emulator::Site site = emulator::Site::here()) {
  emulator::copy_to_fractals({"DataCopy", site}, dst.ref(), src.ref(), params);
}

template <typename T, typename Params = DataCopyExtParams>
void DataCopyPad(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*src*/, const Params& /*params*/,
                 const Nd2NzParams& /*layout*/) {
  static_assert(sizeof(T) == 0, "DataCopyPad from UB to L1 is not in the emulator");
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params,
              emulator::Site site = emulator::Site::here()) {
  emulator::copy_from_fractals({"DataCopy", site}, dst.ref(), src.ref(), params);
}

template <typename T, template <typename> class Tensor>
void LoadData(const LocalTensor<T>& dst, const Tensor<T>& src, const LoadData2DParams& params,
              emulator::Site site = emulator::Site::here()) {
  emulator::load_fractals({"LoadData", site}, dst.ref(), src.ref(), params);
}

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true;
  bool isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t padding[], FmatrixMode /*side*/) {
  ImageWindow& image = emulator::cube_settings().image;
  image.l1H = height;
  image.l1W = width;
  __builtin_memcpy(image.padList, padding, sizeof image.padList);
}

template <typename T>
void SetLoadDataPaddingValue(T value) {
  emulator::cube_settings().padding = emulator::Scalar::of(value);
}

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<T>& params,
              emulator::Site site = emulator::Site::here()) {
  if (config.isSetFMatrix) SetFmatrix(params.l1H, params.l1W, params.padList, FmatrixMode::FMATRIX_LEFT);
  if (config.isSetPadding) SetLoadDataPaddingValue(params.padValue);
  const emulator::CubeSettings& settings = emulator::cube_settings();
  ImageWindow window = params;
  window.l1H = settings.image.l1H;
  window.l1W = settings.image.l1W;
  __builtin_memcpy(window.padList, settings.image.padList, sizeof window.padList);
  emulator::load_image({"LoadData", site}, dst.ref(), src.ref(), window, settings.padding);
}

template <typename T>
struct InitConstValueParams {
  InitConstValueParams() = default;
  InitConstValueParams(uint16_t repeats, uint16_t length, uint16_t gap, T value)
      : repeatTimes(repeats), blockNum(length), dstGap(gap), initValue(value) {}
  OPSMITH_UNEMULATED InitConstValueParams(uint16_t repeats, T value);

  uint16_t repeatTimes = 0;
  uint16_t blockNum = 0;
  uint16_t dstGap = 0;
  T initValue = 0;
};

template <typename T, typename = T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<T>& params,
                    emulator::Site site = emulator::Site::here()) {
  emulator::fill_fractals({"InitConstValue", site}, dst.ref(), params.repeatTimes, params.blockNum, params.dstGap,
                          emulator::Scalar::of(params.initValue));
}

template <typename T, typename = T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<T>& params,
          emulator::Site site = emulator::Site::here()) {
  AscendC::InitConstValue(dst, params, site);
}

// On the chip this trades precision for speed. Here float keeps its precision.
enum class HF32Mode : uint8_t { ENABLE, DISABLE };
enum class HF32TransMode : uint8_t { NEAREST_ZERO, NEAREST_EVEN };
inline void SetHF32Mode(bool /*is_on*/) {}
inline void SetHF32Mode(HF32Mode /*mode*/) {}
inline void SetHF32TransMode(bool /*rounds_towards_zero*/) {}
inline void SetHF32TransMode(HF32TransMode /*mode*/) {}

// These choose only the order in which Mmad fills L0C.
inline void SetMMLayoutTransform(bool /*goes_across_first*/) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params, emulator::Site site = emulator::Site::here()) {
  static_assert(sizeof(T) <= 4, "LoadDataWithTranspose: A2 supports types of up to 32 bits");
  static_assert(!emulator::is_int4<T>, "LoadDataWithTranspose of int4b_t is not in the emulator");
  emulator::load_transposed({"LoadDataWithTranspose", site}, dst.ref(), src.ref(), params);
}

#define OPSMITH_MMAD(bias, ...)                                                                                       \
  template <typename C, typename A, typename B, typename Bias = C>                                                    \
  void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,                                \
            __VA_ARGS__ const MmadParams& params, emulator::Site site = emulator::Site::here()) {                     \
    static_assert(std::is_same_v<A, B> && (std::is_same_v<C, float> ? emulator::is_one_of<A, half, bfloat16_t, float> \
                                                                    : std::is_same_v<C, int32_t> &&                   \
                                                                          emulator::is_one_of<A, int8_t, int4b_t>),   \
                  "Mmad: A2 multiplies half, bfloat16_t or float into float, and int8_t or int4b_t into int32_t");    \
    emulator::multiply_fractals({"Mmad", site}, c.ref(), a.ref(), b.ref(), bias, params);                             \
  }

OPSMITH_MMAD(nullptr, )
OPSMITH_MMAD(&bias.ref(), const LocalTensor<Bias>& bias, )
#undef OPSMITH_MMAD

// The words for VDEQF16, one for each column.
template <typename T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool /*clears_unit_flags*/ = false) {
  emulator::cube_settings().column_scales = scales.ref();
}

template <typename T>
void SetFixPipeConfig(const LocalTensor<T>& /*reserved*/, const LocalTensor<T>& scales,
                      bool clears_unit_flags = false) {
  AscendC::SetFixPipeConfig(scales, clears_unit_flags);
}

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR };

struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;  // only on other chips
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

inline void SetFixpipeNz2ndFlag(uint16_t matrices, uint16_t source_stride, uint16_t destination_stride) {
  FixpipeParamsV220& output = emulator::cube_settings().output;
  output.ndNum = matrices;
  output.srcNdStride = source_stride;
  output.dstNdStride = destination_stride;
}

inline void SetFixpipePreQuantFlag(uint64_t word) {
  emulator::cube_settings().output.deqScalar = word;
}

// To global memory, or to L1.
#define OPSMITH_FIXPIPE(Destination)                                                                                  \
  template <typename To, typename From, const FixpipeConfig& config = CFG_ROW_MAJOR>                                  \
  void Fixpipe(const Destination<To>& dst, const LocalTensor<From>& src, const FixpipeParamsV220& params,             \
               emulator::Site site = emulator::Site::here()) {                                                        \
    emulator::store_fractals({"Fixpipe", site}, dst.ref(), src.ref(), params, config.format == CO2Layout::ROW_MAJOR); \
  }                                                                                                                   \
  template <typename To, typename From, const FixpipeConfig& config = CFG_ROW_MAJOR, typename = uint64_t>             \
  void Fixpipe(const Destination<To>& dst, const LocalTensor<From>& src, const LocalTensor<uint64_t>& scales,         \
               const FixpipeParamsV220& params, emulator::Site site = emulator::Site::here()) {                       \
    AscendC::SetFixPipeConfig(scales);                                                                                \
    AscendC::Fixpipe<To, From, config>(dst, src, params, site);                                                       \
  }                                                                                                                   \
  template <typename To, typename From>                                                                               \
  void DataCopy(const Destination<To>& dst, const LocalTensor<From>& src, const DataCopyCO12DstParams& params,        \
                emulator::Site site = emulator::Site::here()) {                                                       \
    if (params.reluPre > 1) emulator::raise_fault({"DataCopy", site}, "with a leaky ReLU is not in the emulator");    \
    const FixpipeParamsV220& held = emulator::cube_settings().output;                                                 \
    emulator::store_fractals({"DataCopy", site}, dst.ref(), src.ref(),                                                \
                             {params.nSize, params.mSize, params.srcStride, params.dstStride, params.reluPre == 1,    \
                              params.quantPre, static_cast<int64_t>(held.deqScalar), held.ndNum, held.srcNdStride,    \
                              held.dstNdStride, params.unitFlag, params.channelSplit},                                \
                             params.nz2ndEn);                                                                         \
  }

OPSMITH_FIXPIPE(GlobalTensor)
OPSMITH_FIXPIPE(LocalTensor)
#undef OPSMITH_FIXPIPE

}  // namespace AscendC
