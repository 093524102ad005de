// The cube unit's basic calls: global memory to L1, to L0A and L0B, multiply into L0C, and back out.
#pragma once

#include "ascendc/tensors.hpp"
#include "opsmith/cube_calls.hpp"

namespace AscendC {

template <typename T>
struct LoadData3DParamsV2 : ImageWindow {
  T padValue = 0;
};

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params,
              emulator::Site site = emulator::Site::here()) {
  emulator::copy_to_fractals({"DataCopy", site}, dst.ref(), src.ref(), params);
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params,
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

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG>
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

  uint16_t repeatTimes = 0;
  uint16_t blockNum = 0;
  uint16_t dstGap = 0;
  T initValue = 0;
};

template <typename T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<T>& params,
                    emulator::Site site = emulator::Site::here()) {
  emulator::fill_fractals({"InitConstValue", site}, dst.ref(), params.repeatTimes, params.blockNum, params.dstGap,
                          emulator::Scalar::of(params.initValue));
}

template <typename T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<T>& params,
          emulator::Site site = emulator::Site::here()) {
  AscendC::InitConstValue(dst, params, site);
}

// On the chip this trades precision for speed. Here float keeps its precision.
inline void SetHF32Mode(bool /*is_on*/) {}
inline void SetHF32TransMode(bool /*rounds_towards_zero*/) {}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params, emulator::Site site = emulator::Site::here()) {
  static_assert(sizeof(T) <= 4, "LoadDataWithTranspose: A2 supports types of up to 32 bits");
  emulator::load_transposed({"LoadDataWithTranspose", site}, dst.ref(), src.ref(), params);
}

#define OPSMITH_MMAD(bias, ...)                                                                                       \
  template <typename C, typename A, typename B>                                                                       \
  void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,                                \
            __VA_ARGS__ const MmadParams& params, emulator::Site site = emulator::Site::here()) {                     \
    static_assert(                                                                                                    \
        std::is_same_v<A, B> && (std::is_same_v<C, float> ? emulator::is_one_of<A, half, bfloat16_t, float>           \
                                                          : std::is_same_v<C, int32_t> && std::is_same_v<A, int8_t>), \
        "Mmad: A2 multiplies half, bfloat16_t or float into float, and int8_t into int32_t");                         \
    emulator::multiply_fractals({"Mmad", site}, c.ref(), a.ref(), b.ref(), bias, params);                             \
  }

OPSMITH_MMAD(nullptr, )
OPSMITH_MMAD(&bias.ref(), const LocalTensor<C>& bias, )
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
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

template <typename To, typename From, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const GlobalTensor<To>& dst, const LocalTensor<From>& src, const FixpipeParamsV220& params,
             emulator::Site site = emulator::Site::here()) {
  static_assert(config.format == CO2Layout::ROW_MAJOR, "Fixpipe to the NZ format is not in the emulator");
  static_assert(std::is_same_v<From, float> ? emulator::is_one_of<To, float, half, bfloat16_t>
                                            : std::is_same_v<From, int32_t> && emulator::is_one_of<To, int32_t, half>,
                "Fixpipe to an 8-bit type is not in the emulator");
  emulator::store_fractals({"Fixpipe", site}, dst.ref(), src.ref(), params);
}

template <typename To, typename From, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const GlobalTensor<To>& dst, const LocalTensor<From>& src, const LocalTensor<uint64_t>& scales,
             const FixpipeParamsV220& params, emulator::Site site = emulator::Site::here()) {
  AscendC::SetFixPipeConfig(scales);
  AscendC::Fixpipe<To, From, config>(dst, src, params, site);
}

}  // namespace AscendC
