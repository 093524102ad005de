// Conversion between element types.
#pragma once

#include "ascendc/scalars.hpp"
#include "ascendc/vector_state.hpp"

namespace opsmith::emulator {

template <typename To, typename From>
constexpr void require_cast() {
  static_assert(cast_modes(dtype_of<From>(), dtype_of<To>()) != 0,
                "Cast: A2 has no conversion between these types. Go through float (bfloat16_t, half, int16_t, int32_t, "
                "int64_t) or through half (int4b_t, int8_t, uint8_t).");
}

}  // namespace opsmith::emulator

namespace AscendC {

template <typename To, typename From>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode, int32_t count,
          emulator::Site site = emulator::Site::here()) {
  emulator::require_cast<To, From>();
  emulator::cast({"Cast", site}, {dst.ref()}, {src.ref()}, mode, emulator::Extent::of_count(count));
}

template <typename To, typename From, bool isSetMask = true>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode, emulator::Mask mask,
          int32_t repeats, const UnaryRepeatParams& strides, emulator::Site site = emulator::Site::here()) {
  emulator::require_cast<To, From>();
  emulator::cast({"Cast", site}, strides.dst(dst.ref()), strides.src(src.ref()), mode,
                 emulator::Extent::of_repeats(isSetMask, mask, repeats));
}

inline void SetDeqScale(half scale) {
  emulator::set_dequantise_scale(scale);
}

OPSMITH_UNEMULATED void SetDeqScale(float scale, int16_t offset, bool is_signed);

}  // namespace AscendC
