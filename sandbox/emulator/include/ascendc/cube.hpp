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

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<T>& params,
              emulator::Site site = emulator::Site::here()) {
  emulator::load_image({"LoadData", site}, dst.ref(), src.ref(), params, emulator::Scalar::of(params.padValue));
}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params, emulator::Site site = emulator::Site::here()) {
  static_assert(sizeof(T) <= 4, "LoadDataWithTranspose: A2 supports types of up to 32 bits");
  emulator::load_transposed({"LoadDataWithTranspose", site}, dst.ref(), src.ref(), params);
}

template <typename C, typename A, typename B>
void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& params,
          emulator::Site site = emulator::Site::here()) {
  static_assert(
      std::is_same_v<A, B> && (std::is_same_v<C, float> ? emulator::is_one_of<A, half, bfloat16_t, float>
                                                        : std::is_same_v<C, int32_t> && std::is_same_v<A, int8_t>),
      "Mmad: A2 multiplies half, bfloat16_t or float into float, and int8_t into int32_t");
  emulator::multiply_fractals({"Mmad", site}, c.ref(), a.ref(), b.ref(), params);
}

template <typename To, typename From>
void Fixpipe(const GlobalTensor<To>& dst, const LocalTensor<From>& src, const FixpipeParamsV220& params,
             emulator::Site site = emulator::Site::here()) {
  static_assert(std::is_same_v<From, float> ? emulator::is_one_of<To, float, half, bfloat16_t>
                                            : std::is_same_v<From, int32_t> && std::is_same_v<To, int32_t>,
                "Fixpipe: quantising conversions are not in the emulator");
  emulator::store_fractals({"Fixpipe", site}, dst.ref(), src.ref(), params);
}

}  // namespace AscendC
