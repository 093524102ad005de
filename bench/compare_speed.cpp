// Times the standard precision rule on two tensors that differ by rounding, against reading both once.
// The target is a ratio of 2.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <random>
#include <vector>

#include "sandbox/compare/precision.hpp"

namespace {

constexpr size_t kBytes = size_t{512} << 20U;

template <typename Work>
double best_seconds(Work work) {
  double best = 1e9;
  for (int repeat = 0; repeat < 7; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

/// Values between `lowest` and `lowest + spread`, as bits. A quarter of the actual ones are `step` off.
template <typename Bits>
bool measure(const char* dtype, Bits lowest, Bits spread, Bits step) {
  std::minstd_rand random(1);
  std::vector<Bits> expected(kBytes / sizeof(Bits));
  for (Bits& bits : expected) bits = lowest + random() % spread;
  std::vector<Bits> actual = expected;
  // The C library's memcmp reads two equal buffers as fast as this machine can.
  bool is_right = true;
  const double reading = best_seconds([&] { is_right &= std::memcmp(actual.data(), expected.data(), kBytes) == 0; });
  for (size_t i = 0; i < actual.size(); i += 4) actual[i] += step;

  const opsmith::sandbox::TensorSpec spec{dtype, {static_cast<int64_t>(expected.size())}};
  const double comparing = best_seconds([&] {
    is_right &= !opsmith::sandbox::compare({}, {spec, std::as_bytes(std::span(actual))},
                                           {spec, std::as_bytes(std::span(expected))})
                     .mismatch;
  });
  fmt::print("{:10} reading {:5.1f} ms  comparing {:5.1f} ms  ratio {:.2f}\n", dtype, 1e3 * reading, 1e3 * comparing,
             comparing / reading);
  return is_right;
}

}  // namespace

int main() {
  const bool is_right = measure<uint32_t>("float32", 0x3D00'0000, 0x400'0000, 3) &&
                        measure<uint16_t>("float16", 0x2800, 0x2000, 1) &&
                        measure<uint16_t>("bfloat16", 0x3D00, 0x400, 1) && measure<uint64_t>("int64", 0, 1000, 0);
  return is_right ? 0 : 1;
}
