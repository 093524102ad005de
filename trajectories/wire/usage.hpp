#pragma once

#include <cstddef>
#include <cstdint>

namespace opsmith::trajectories {

/// The tokens of one request and its reply. No token is in two of the counts.
struct Usage {
  int64_t input = 0;
  int64_t output = 0;
  int64_t cache_read = 0;
  int64_t cache_write = 0;
  bool estimated = false;  ///< From lengths, because the provider did not say.

  Usage& operator+=(const Usage& more) {
    input += more.input;
    output += more.output;
    cache_read += more.cache_read;
    cache_write += more.cache_write;
    estimated |= more.estimated;
    return *this;
  }

  int64_t prompt() const { return input + cache_read + cache_write; }
  int64_t total() const { return prompt() + output; }
};

inline int64_t estimate_tokens(size_t bytes) {
  return static_cast<int64_t>((bytes + 3) / 4);
}

}  // namespace opsmith::trajectories
