// Every call reaches memory through these, which check bounds, alignment, earlier writes and synchronisation.
// `role` names the operand in messages.
#pragma once

#include <optional>

#include "sandbox/emulator/runtime/pipeline.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// Where an operand's bytes lie, from its start.
struct Runs {
  Runs(int64_t bytes) : length(bytes) {}
  Runs(int64_t run_length, int64_t run_period, int64_t run_count)
      : length(run_length), period(run_period), count(run_count) {}

  int64_t reach() const { return (count - 1) * period + length; }

  int64_t length;
  int64_t period = 0;
  int64_t count = 1;
};

// The same tensor, from so many bytes further on.
inline LocalRef operator+(LocalRef tensor, int64_t bytes) {
  tensor.offset += bytes;
  return tensor;
}

inline GlobalRef operator+(GlobalRef tensor, int64_t bytes) {
  tensor.address += bytes;
  return tensor;
}

// These check only bounds and alignment, and give the operand's address.
uint8_t* global_bytes(const Call& call, const char* role, const GlobalRef& tensor, int64_t bytes);
uint8_t* local_bytes(const Call& call, const char* role, const LocalRef& tensor, int64_t bytes,
                     int64_t alignment = block_bytes);

// Records a use of bytes that are in bounds. It times none by the vector pipe, whose callers know the repeats.
void record_use(const Call& call, const char* role, const LocalRef& tensor, Pipe pipe, Use use, const Runs& runs);

// These do both. Global memory is read on the copy-in pipe, and written on `writer`.
uint8_t* use_local(const Call& call, const char* role, const LocalRef& tensor, Pipe pipe, Use use, const Runs& runs,
                   int64_t alignment = block_bytes);
uint8_t* use_global(const Call& call, const char* role, const GlobalRef& tensor, Use use, const Runs& runs,
                    Pipe writer = Pipe::copy_out);
// The same, for a call that is timed as a whole.
uint8_t* use_global_untimed(const Call& call, const char* role, const GlobalRef& tensor, Use use, const Runs& runs,
                            Pipe writer);

// Make one before a copy uses its operands. As it ends, it reports if the copy has changed bytes that an earlier copy
// on the same pipe may still be writing.
class OverwriteCheck {
 public:
  OverwriteCheck(const Call& call, const LocalRef& dst, const Runs& runs);
  OverwriteCheck(const Call& call, const GlobalRef& dst, Use use, const Runs& runs);
  ~OverwriteCheck();

 private:
  OverwriteCheck(const Call& call, Pipe pipe, Use use, const Footprint& bytes);

  const Call& call_;
  std::optional<Access> earlier_;
  size_t digest_ = 0;
};

// For the vector pipe, whose operands must be in UB.
uint8_t* vector_bytes(const Call& call, const char* role, const LocalRef& tensor, int64_t bytes,
                      int64_t alignment = block_bytes);
const uint8_t* vector_input(const Call& call, const char* role, const LocalRef& tensor, const Runs& runs,
                            int64_t alignment = block_bytes);
uint8_t* vector_output(const Call& call, const char* role, const LocalRef& tensor, const Runs& runs,
                       int64_t alignment = block_bytes);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
