// What the AscendC headers hand to the runtime library: call sites, element types and untyped tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "opsmith/int4.hpp"
#include "opsmith/scalar_unit.hpp"
#include "opsmith/small_floats.hpp"

namespace opsmith::emulator {

constexpr int64_t block_bytes = 32;
constexpr int64_t repeat_bytes = 256;

// As a default argument, `Site::here()` is the line of the kernel that makes the call.
class Site {
 public:
  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
  constexpr const char* file() const { return file_; }
  constexpr int line() const { return line_; }

 private:
  constexpr Site(const char* file, int line) : file_(file), line_(line) {}

  const char* file_;
  int line_;
};

struct Call {
  const char* api;
  Site site;
};

enum class DType : uint8_t {
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  half,
  bfloat16,
  float32,
  float64,
  int4,  // counts as a byte, which holds two
};

template <typename T, typename... Allowed>
constexpr bool is_one_of = (std::is_same_v<T, Allowed> || ...);

template <typename T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, half>) return DType::half;
  if constexpr (std::is_same_v<T, bfloat16_t>) return DType::bfloat16;
  if constexpr (std::is_same_v<T, float>) return DType::float32;
  if constexpr (std::is_same_v<T, double>) return DType::float64;
  if constexpr (std::is_same_v<T, AscendC::int4b_t>) return DType::int4;
  if constexpr (sizeof(T) == 1) return std::is_signed_v<T> ? DType::int8 : DType::uint8;
  if constexpr (sizeof(T) == 2) return std::is_signed_v<T> ? DType::int16 : DType::uint16;
  if constexpr (sizeof(T) == 4) return std::is_signed_v<T> ? DType::int32 : DType::uint32;
  return std::is_signed_v<T> ? DType::int64 : DType::uint64;
}

template <typename T>
constexpr bool is_int4 = std::is_same_v<std::remove_cv_t<T>, AscendC::int4b_t>;

template <typename T>
constexpr int64_t bytes_of(int64_t elements) {
  return is_int4<T> ? elements / 2 : elements * int64_t{sizeof(T)};
}

template <typename T>
constexpr int64_t elements_in(int64_t bytes) {
  return is_int4<T> ? bytes * 2 : bytes / int64_t{sizeof(T)};
}

// One element of any type.
struct Scalar {
  template <typename T>
  static Scalar of(const T& value) {
    Scalar scalar;
    __builtin_memcpy(&scalar.bits, &value, sizeof(T));
    return scalar;
  }

  template <typename T>
  T as() const {
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
  }

  uint64_t bits = 0;
};

enum class Memory : uint8_t { ub, l1, l0a, l0b, l0c, bias, fixpipe };

enum class Use : uint8_t { read, write, update };

// A view into one buffer that InitBuffer made. The offset may be anything: it is checked on use.
struct LocalRef {
  uint8_t* buffer = nullptr;
  BlockState* states = nullptr;  // of the buffer's blocks
  int64_t buffer_bytes = 0;
  int64_t offset = 0;
  Memory memory = Memory::ub;
  DType type = DType::uint8;
  ScalarUnit* scalar_unit = nullptr;
};

// An address, with the device allocation that SetGlobalBuffer found it in or beside (zeros if none).
struct GlobalRef {
  uintptr_t address = 0;
  uintptr_t allocation = 0;
  uint64_t allocation_bytes = 0;
  DType type = DType::uint8;
  bool bypasses_l2 = false;
  ScalarUnit* scalar_unit = nullptr;
  uintptr_t cache_offset = 0;  // from the address here to the one that the cost model's cache sees
};

GlobalRef locate_global(uintptr_t address, DType type);
// A view from `address` to the end of a memory. The address is GetPhyAddr's, or counts from the memory's start.
LocalRef locate_local(const Call& call, Memory memory, uint64_t address, DType type);

// The slow paths of GetValue and SetValue. `offset` counts bytes from the start of the buffer.
[[gnu::cold]] uint8_t* local_element(const char* api, Site site, const LocalRef& tensor, int64_t offset, Use use);
[[gnu::cold]] void check_global_element(const char* api, Site site, const GlobalRef& tensor, uintptr_t address);
[[gnu::cold]] void note_unwritten_element(Site site, const GlobalRef& tensor, uint64_t index);
[[gnu::cold]] void load_line(Site site, uintptr_t address);
// Writes back the line at `address`, or every line if that is 0.
void flush_lines(uintptr_t address);
// What is done through the address cannot be followed, so the buffer then counts as written.
uintptr_t expose_address(const LocalRef& tensor);

// Ends the launch. The kernel's stack is dropped, not unwound.
[[noreturn]] void raise_fault(const Call& call, const char* message);

}  // namespace opsmith::emulator
