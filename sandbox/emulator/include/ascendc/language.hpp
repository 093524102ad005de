// What the device compiler provides without any header: qualifiers, pipe and event names, scalar built-ins.
#pragma once

#include "ascendc/core_kind.hpp"
#include "opsmith/operands.hpp"

#ifndef __global__  // Builds keep it while they search preprocessed source for kernels.
#ifdef OPSMITH_CORE_KIND
// The section only marks kernels in clang's output, where the builds for the two kinds of core are joined.
#define __global__ __aicore__ __attribute__((section(".text.opsmith_kernel")))
#else
#define __global__ __aicore__
#endif
#endif
#ifdef OPSMITH_DEVICE_CHECK
// In this pass `hot` only marks device functions in clang's output, which is searched for what the chip cannot run.
#define __aicore__ __attribute__((hot))
#define OPSMITH_INLINE
#else
#define __aicore__
// For what scalar loops call on every element, and clang would find too large to inline.
#define OPSMITH_INLINE __attribute__((always_inline))
#endif
#ifdef OPSMITH_ADDRESS_SPACES
#define __gm__ __attribute__((address_space(1)))
#else
#define __gm__
#endif
#define __vector__
#define __cube__
// kernelc turns this into a call at the kernel's start.
#define __mix__(cube_cores, vector_cores) \
  __attribute__((noinline, annotate("opsmith_mix", static_cast<int>(cube_cores), static_cast<int>(vector_cores))))
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __kfc_workspace__
#define __schedmode__(mode)
#define __sync_alias__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __forceinline__ inline
#define GM_ADDR __gm__ uint8_t*
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif
#define __CCE_AICORE__ 220
#define __NPU_ARCH__ 2201

// Release builds for the chip drop assertions too.
#define ASSERT(...) static_cast<void>(0)
#define ASCENDC_ASSERT(...) static_cast<void>(0)
#define ASSERT_MSG(...) static_cast<void>(0)
#define KERNEL_LOG(...) static_cast<void>(0)

// Marks a real form of a call that the emulator has only in others. Using it is then no mistake, but UNSUPPORTED.
#define OPSMITH_UNEMULATED __attribute__((unavailable("this form is real, but is not in the emulator")))

#ifndef __ARM_NEON_H  // PyTorch may have brought it, with these names.
using float16_t = half;
using float32_t = float;
#endif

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
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr int32_t B8_DATA_NUM_PER_BLOCK = 32;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr int32_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr int32_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr int32_t ONE_REPEAT_HALF_SIZE = 128;
constexpr int32_t ONE_REPEAT_FLOAT_SIZE = 64;
constexpr int32_t ONE_BLK_HALF_NUM = 16;
constexpr int32_t ONE_BLK_FLOAT_NUM = 8;
constexpr int32_t B8_BYTE_SIZE = 1;
constexpr int32_t B16_BYTE_SIZE = 2;
constexpr int32_t B32_BYTE_SIZE = 4;
constexpr int32_t B64_BYTE_SIZE = 8;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1;
constexpr uint8_t DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint64_t FULL_MASK = ~uint64_t{0};
constexpr int32_t CUBE_MAX_SIZE = 256;
constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024 - 128;
constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024;
constexpr uint32_t TOTAL_L0B_SIZE = 64 * 1024;
constexpr uint32_t TOTAL_L0C_SIZE = 128 * 1024;
constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024;
constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = 184 * 1024;

}  // namespace AscendC
