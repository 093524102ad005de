// What calls cost the vector pipe.
#pragma once

#include "sandbox/emulator/cost/timeline.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

struct VectorOperand {
  int64_t address;  // in UB
  DType type;
  int64_t repeats;
  int64_t block_stride = 1;
};

struct VectorRate {
  double wide = 1;    // cycles for a repeat of 32-bit elements
  double narrow = 1;  // and of shorter ones
  double instructions = 1;
};

// Gathers a call's operands, since the runtime meets them one by one: first the sources, then the destination.
class VectorCall {
 public:
  void reset();
  void add_source(const VectorOperand& source);
  // Then it is ready for the next call. A destination with no source costs what filling it does.
  CallCost finish(const char* api, const VectorOperand& destination);

 private:
  VectorRate rate_of(const char* api);
  double bank_cycles(const VectorOperand& destination) const;

  std::array<VectorOperand, 2> sources_{};
  size_t source_count_ = 0;
  int64_t repeats_ = 0;
  std::vector<std::pair<const char*, VectorRate>> known_rates_;  // by the address of the name
};

}  // namespace opsmith::emulator
#pragma GCC visibility pop
