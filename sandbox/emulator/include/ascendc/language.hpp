// What the device compiler provides without any header: qualifiers, pipe and event names, scalar built-ins.
#pragma once

#include "opsmith/operands.hpp"

#ifndef __global__  // Builds keep it while they search preprocessed source for kernels.
#define __global__
#endif
#define __vector__
#define __cube__
#define __mix__(cube_cores, vector_cores)
#define __aicore__
#define __gm__
#define __ubuf__
#define GM_ADDR __gm__ uint8_t*
#define __CCE_AICORE__ 220
#define __NPU_ARCH__ 2201

// Release builds for the chip drop assertions too.
#define ASSERT(...) static_cast<void>(0)
#define ASCENDC_ASSERT(...) static_cast<void>(0)

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

// These are templates so that they yield to <cmath> and to a kernel's own functions of the same name.
template <typename = void>
float sqrt(float value) {
  return __builtin_sqrtf(value);
}

template <typename A, typename B>
constexpr std::common_type_t<A, B> min(A a, B b) {
  return b < a ? b : a;
}

template <typename A, typename B>
constexpr std::common_type_t<A, B> max(A a, B b) {
  return a < b ? b : a;
}

namespace AscendC {

namespace emulator = ::opsmith::emulator;

constexpr int32_t ONE_BLK_SIZE = 32;
constexpr int32_t DEFAULT_C0_SIZE = 32;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t BLOCK_CUBE = 16;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr int32_t DEFAULT_REPEAT_STRIDE = 8;
constexpr int32_t MAX_REPEAT_TIMES = 255;

template <typename A, typename B>
using IsSameType = std::is_same<A, B>;

template <typename = void>
constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename = void>
constexpr uint32_t AlignUp(uint32_t value, uint32_t multiple) {
  return DivCeil(value, multiple) * multiple;
}

inline float ToFloat(bfloat16_t value) {
  return value;
}

inline bfloat16_t ToBfloat16(float value) {
  return value;
}

}  // namespace AscendC
