// Spans of any type to and from float.
#include <algorithm>
#include <cstring>
#include <vector>

#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/spans.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace opsmith::emulator {
namespace {

// The hardware converts a prefix of the halves; these return its length.
#if defined(__x86_64__)

const bool has_f16c = (__builtin_cpu_init(), __builtin_cpu_supports("f16c") != 0);

__attribute__((target("avx,f16c"))) int64_t widen_with_f16c(float* dst, const half* src, int64_t count) {
  int64_t done = 0;
  for (; done + 8 <= count; done += 8) {
    _mm256_storeu_ps(dst + done, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(src + done))));
  }
  return done;
}

__attribute__((target("avx,f16c"))) int64_t narrow_with_f16c(half* dst, const float* src, int64_t count) {
  int64_t done = 0;
  for (; done + 8 <= count; done += 8) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(dst + done),
                     _mm256_cvtps_ph(_mm256_loadu_ps(src + done), _MM_FROUND_TO_NEAREST_INT));
  }
  return done;
}

int64_t widen_in_hardware(float* dst, const half* src, int64_t count) {
  return has_f16c ? widen_with_f16c(dst, src, count) : 0;
}

int64_t narrow_in_hardware(half* dst, const float* src, int64_t count) {
  return has_f16c ? narrow_with_f16c(dst, src, count) : 0;
}

#else

int64_t widen_in_hardware(float* dst, const half* src, int64_t count) {
  std::copy_n(reinterpret_cast<const __fp16*>(src), count, dst);
  return count;
}

int64_t narrow_in_hardware(half* dst, const float* src, int64_t count) {
  std::copy_n(src, count, reinterpret_cast<__fp16*>(dst));
  return count;
}

#endif

template <typename To, typename From>
void convert(To* dst, const From* src, int64_t start, int64_t end) {
  for (int64_t i = start; i < end; ++i) dst[i] = static_cast<To>(src[i]);
}

}  // namespace

OPSMITH_SIMD void load_floats(float* dst, const void* src, DType type, int64_t count) {
  const int64_t done = type == DType::half ? widen_in_hardware(dst, static_cast<const half*>(src), count) : 0;
  visit_type(type, [&]<typename T>(T) { convert(dst, static_cast<const T*>(src), done, count); });
}

OPSMITH_SIMD void store_floats(void* dst, DType type, const float* src, int64_t count) {
  if (type == DType::half) {
    auto* halves = static_cast<half*>(dst);
    convert(halves, src, narrow_in_hardware(halves, src, count), count);
  } else if (type == DType::bfloat16) {
    auto* bits = static_cast<uint16_t*>(dst);
    for (int64_t i = 0; i < count; ++i) bits[i] = BFloat16Format::narrow(src[i]);
  } else {
    std::memmove(dst, src, count * sizeof(float));
  }
}

float* scratch_floats(int64_t count) {
  static thread_local std::vector<float> scratch;
  if (std::ssize(scratch) < count) scratch.resize(count);
  return scratch.data();
}

OPSMITH_SIMD void fill_span(void* dst, DType type, Scalar value, int64_t count) {
  // Floats are filled as integers, so that their bits are kept.
  switch (size_of(type)) {
    case 1:
      std::fill_n(static_cast<uint8_t*>(dst), count, value.as<uint8_t>());
      break;
    case 2:
      std::fill_n(static_cast<uint16_t*>(dst), count, value.as<uint16_t>());
      break;
    case 4:
      std::fill_n(static_cast<uint32_t*>(dst), count, value.as<uint32_t>());
      break;
    default:
      std::fill_n(static_cast<uint64_t*>(dst), count, value.bits);
  }
}

}  // namespace opsmith::emulator
