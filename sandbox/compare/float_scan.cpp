#include "sandbox/compare/float_scan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace opsmith::sandbox {
namespace {

struct Single {
  static float at(const std::byte* values, size_t i) {
    float value = 0;
    std::memcpy(&value, values + 4 * i, 4);
    return value;
  }
};

struct BFloat16 {
  static float at(const std::byte* values, size_t i) {
    uint16_t bits = 0;
    std::memcpy(&bits, values + 2 * i, 2);
    return std::bit_cast<float>(uint32_t{bits} << 16U);
  }
};

// Maxima are taken of the bits: that vectorises as it is, and ranks NaN and Inf above every number.
template <typename Format>
[[gnu::always_inline]] inline FloatScan scan(const std::byte* xs, const std::byte* ys, size_t count, float atol,
                                             float rtol) {
  const auto bits = [](float value) { return std::bit_cast<int32_t>(value); };
  const int32_t floor = bits(std::max(atol, 1e-30F));
  float squares = 0;
  int32_t largest = 0;
  int32_t worst = 0;
  int32_t relative = 0;
  int32_t excess = 0;
  int32_t misses = 0;
#pragma omp simd reduction(+ : squares, misses) reduction(max : largest, worst, relative, excess)
  for (size_t i = 0; i < count; ++i) {
    const float y = Format::at(ys, i);
    const float error = std::abs(Format::at(xs, i) - y);
    const int32_t size = bits(std::abs(y));
    const int32_t share = bits(error / std::bit_cast<float>(size > floor ? size : floor));
    const int32_t over = bits(error - rtol * std::abs(y));
    squares += y * y;
    largest = size > largest ? size : largest;
    worst = bits(error) > worst ? bits(error) : worst;
    relative = share > relative ? share : relative;
    excess = over > excess ? over : excess;
    misses += over > bits(atol) ? 1 : 0;
  }
  const auto number = [](int32_t value) { return std::bit_cast<float>(value); };
  return {squares, number(largest), number(worst), number(relative), number(excess), misses};
}

template <typename Format>
FloatScan scan_anywhere(const std::byte* xs, const std::byte* ys, size_t count, float atol, float rtol) {
  return scan<Format>(xs, ys, count, atol, rtol);
}

#ifdef __x86_64__
template <typename Format>
[[gnu::target("avx2,fma")]] FloatScan scan_avx2(const std::byte* xs, const std::byte* ys, size_t count, float atol,
                                                float rtol) {
  return scan<Format>(xs, ys, count, atol, rtol);
}

// GCC does not vectorise this conversion by itself.
[[gnu::target("avx2,fma,f16c")]] FloatScan scan_halves_avx2(const std::byte* xs, const std::byte* ys, size_t count,
                                                            float atol, float rtol) {
  constexpr size_t kAhead = 4096;  // The two steps take turns, and memory must not idle during the second.
  alignas(32) std::array<float, 512> x;
  alignas(32) std::array<float, 512> y;
  FloatScan all;
  for (size_t first = 0; first < count; first += x.size()) {
    const size_t length = std::min(x.size(), count - first);
    for (const auto& [from, to] : {std::pair{xs + 2 * first, x.data()}, {ys + 2 * first, y.data()}}) {
      size_t i = 0;
      for (; i + 8 <= length; i += 8) {
        __builtin_prefetch(from + 2 * i + kAhead);
        _mm256_store_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + 2 * i))));
      }
      for (; i < length; ++i) to[i] = _cvtsh_ss(std::bit_cast<uint16_t>(std::array{from[2 * i], from[2 * i + 1]}));
    }
    const FloatScan part = scan<Single>(reinterpret_cast<const std::byte*>(x.data()),
                                        reinterpret_cast<const std::byte*>(y.data()), length, atol, rtol);
    if (!std::isfinite(part.worst) || !std::isfinite(part.largest)) return part;
    all = {all.squares + part.squares,        std::max(all.largest, part.largest),
           std::max(all.worst, part.worst),   std::max(all.relative, part.relative),
           std::max(all.excess, part.excess), all.misses + part.misses};
  }
  return all;
}
#endif

#ifdef __aarch64__
struct Half {
  static float at(const std::byte* values, size_t i) {
    __fp16 value = 0;
    std::memcpy(&value, values + 2 * i, 2);
    return value;
  }
};
#endif

}  // namespace

FloatScanner find_scanner(const FloatType& type) {
  const bool is_single = type.bytes == sizeof(float);
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (is_single) return scan_avx2<Single>;
    if (type.name == "bfloat16") return scan_avx2<BFloat16>;
    if (type.name == "float16") return scan_halves_avx2;
  }
#elif defined(__aarch64__)
  if (type.name == "float16") return scan_anywhere<Half>;
#endif
  if (is_single) return scan_anywhere<Single>;
  return type.name == "bfloat16" ? scan_anywhere<BFloat16> : nullptr;
}

}  // namespace opsmith::sandbox
