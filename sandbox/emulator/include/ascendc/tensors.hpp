// LocalTensor and GlobalTensor. Element access is checked inline; the runtime is called only when there is news.
#pragma once

#include "ascendc/language.hpp"
#include "ascendc/positions.hpp"
#include "opsmith/core_calls.hpp"

namespace AscendC {

using emulator::DataFormat;
using emulator::ShapeInfo;

inline int GetShapeSize(const ShapeInfo& info) {
  int size = 1;
  for (int axis = 0; axis < info.shapeDim; ++axis) size *= static_cast<int>(info.shape[axis]);
  return size;
}

template <typename T>
using PrimT = T;

using TBufHandle = uint8_t*;

// Where a tensor lies, for kernels that place tensors themselves.
struct TBuffAddr {
  uint32_t dataLen = 0;
  uint32_t bufferAddr = 0;
  TBufHandle bufferHandle = nullptr;
  uint8_t logicPos = 0;
};

template <typename T>
struct TensorExpression;

template <typename T>
class LocalTensor {
 public:
  using PrimType = T;

  // An operator has no default arguments, so its operand records the line as it is converted.
  struct Operand {
    Operand(const LocalTensor& tensor, emulator::Site line = emulator::Site::here()) : ref(tensor.ref_), site(line) {}

    emulator::LocalRef ref;
    emulator::Site site;
  };

  LocalTensor() = default;
  LocalTensor(const emulator::LocalRef& ref, int64_t bytes) : ref_(ref), bytes_(bytes) {
    ref_.type = emulator::dtype_of<T>();
  }
  explicit LocalTensor(const emulator::LocalRef& ref) : LocalTensor(ref, ref.buffer_bytes - ref.offset) {}
  LocalTensor(TPosition position, uint32_t address, uint32_t elements, emulator::Site site = emulator::Site::here())
      : LocalTensor(
            emulator::place_tensor({"LocalTensor", site}, emulator::memory_at(position), address, bytes_in(elements)),
            bytes_in(elements)) {}

  T GetValue(uint32_t index, emulator::Site site = emulator::Site::here()) const {
    const T* const value = element({"LocalTensor::GetValue", site}, index, emulator::Use::read);
    if constexpr (emulator::is_int4<T>) return emulator::int4_at(&value->storage, index % 2);
    return *value;
  }

  template <typename Value>
  void SetValue(uint32_t index, Value value, emulator::Site site = emulator::Site::here()) const {
    T* const target = element({"LocalTensor::SetValue", site}, index, emulator::Use::write);
    if constexpr (emulator::is_int4<T>) return emulator::set_int4(&target->storage, index % 2, value);
    *target = static_cast<T>(value);
  }

  T& operator()(uint32_t index, emulator::Site site = emulator::Site::here()) const {
    return *element({"LocalTensor::operator()", site}, index, emulator::Use::write);
  }

  // A view that starts `elements` further on; not an element.
  LocalTensor operator[](uint32_t elements) const {
    LocalTensor view = *this;
    view.ref_.offset += bytes_in(elements);
    view.bytes_ -= bytes_in(elements);
    return view;
  }

  TensorExpression<T> operator+(Operand other) const { return {'+', ref_, other.ref, other.site}; }
  TensorExpression<T> operator-(Operand other) const { return {'-', ref_, other.ref, other.site}; }
  TensorExpression<T> operator*(Operand other) const { return {'*', ref_, other.ref, other.site}; }
  TensorExpression<T> operator/(Operand other) const { return {'/', ref_, other.ref, other.site}; }

  // A template, or `tensor = {}` would be ambiguous.
  template <typename U, typename = std::enable_if_t<std::is_same_v<T, U>>>
  LocalTensor& operator=(const TensorExpression<U>& expression) {
    expression.store(*this);
    return *this;
  }

  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return {ref_, bytes_};
  }

  uint32_t GetSize() const { return bytes_ > 0 ? static_cast<uint32_t>(emulator::elements_in<T>(bytes_)) : 0; }
  uint32_t GetLength() const { return static_cast<uint32_t>(bytes_in(GetSize())); }
  void SetSize(uint32_t elements) { bytes_ = bytes_in(elements); }
  void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
  void SetShapeInfo(const ShapeInfo& info) { shape_ = emulator::keep_shape(info); }
  ShapeInfo GetShapeInfo() const { return shape_ != nullptr ? *shape_ : ShapeInfo(); }
  uint64_t GetPhyAddr(uint32_t index = 0) const { return emulator::expose_address(ref_) + bytes_in(index); }

  template <typename U>
  void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t elements) {
    *this = source[elements].template ReinterpretCast<T>();
  }

  // The chip does not enforce dataLen, and kernels often leave it out, so the bound is the end of the memory.
  void SetAddr(const TBuffAddr& place, emulator::Site site = emulator::Site::here()) {
    const emulator::Memory memory = emulator::memory_at(static_cast<TPosition>(place.logicPos));
    *this = {emulator::locate_local({"SetAddr", site}, memory, place.bufferAddr, ref_.type), place.dataLen};
  }

  // Moves the tensor within the memory that SetAddr chose.
  void InitBuffer(uint32_t address, uint32_t elements, emulator::Site site = emulator::Site::here()) {
    *this = {emulator::locate_local({"InitBuffer", site}, ref_.memory, address, ref_.type), bytes_in(elements)};
  }

  const emulator::LocalRef& ref() const { return ref_; }

 private:
  // Signed, so that a fault shows a negative index as the kernel computed it.
  static int64_t bytes_in(uint32_t elements) { return emulator::bytes_of<T>(static_cast<int32_t>(elements)); }

  T* element(const emulator::Call& call, uint32_t index, emulator::Use use) const {
    const int64_t offset = ref_.offset + bytes_in(index);
    if (__builtin_expect(offset >= 0 && offset + int64_t{sizeof(T)} <= ref_.buffer_bytes &&
                             ref_.states[offset / emulator::block_bytes] == emulator::BlockState::settled &&
                             --ref_.scalar_unit->local_accesses_left > 0,
                         1)) {
      return reinterpret_cast<T*>(ref_.buffer + offset);
    }
    return reinterpret_cast<T*>(emulator::local_element(call.api, call.site, ref_, offset, use));
  }

  emulator::LocalRef ref_{nullptr, nullptr, 0, 0, emulator::Memory::ub, emulator::dtype_of<T>()};
  int64_t bytes_ = 0;
  const ShapeInfo* shape_ = nullptr;
};

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  // The chip does not enforce `elements`, so bounds are those of the real allocation.
  void SetGlobalBuffer(__gm__ T* buffer, uint64_t elements = 0) {
    ref_ = emulator::locate_global(reinterpret_cast<uintptr_t>(buffer), emulator::dtype_of<std::remove_cv_t<T>>());
    size_ = elements;
  }

  OPSMITH_INLINE T GetValue(uint64_t index, emulator::Site site = emulator::Site::here()) const {
    const T* const value = element({"GlobalTensor::GetValue", site}, index);
    if constexpr (emulator::is_int4<T>) return emulator::int4_at(&value->storage, index % 2);
    if constexpr (std::is_same_v<T, float>) {
      if (__builtin_expect(emulator::bits_of(*value) == ~0U, 0)) emulator::note_unwritten_element(site, ref_, index);
    }
    return *value;
  }

  OPSMITH_INLINE void SetValue(uint64_t index, T value, emulator::Site site = emulator::Site::here()) const {
    T* const target = element({"GlobalTensor::SetValue", site}, index);
    const auto address = reinterpret_cast<uintptr_t>(target);
    const uintptr_t within_line = address % emulator::cache_line_bytes;
    emulator::DirtyLine& line = ref_.scalar_unit->line_for(address);
    if (__builtin_expect(line.address != address - within_line, 0)) emulator::load_line(site, address);
    line.written |= ((uint64_t{1} << sizeof(T)) - 1) << within_line;
    if constexpr (emulator::is_int4<T>) return emulator::set_int4(&target->storage, index % 2, value);
    *target = value;
  }

  T& operator()(uint64_t index, emulator::Site site = emulator::Site::here()) const {
    return *element({"GlobalTensor::operator()", site}, index);
  }

  GlobalTensor operator[](uint64_t elements) const {
    GlobalTensor view = *this;
    view.ref_.address += bytes_in(elements);
    view.size_ = size_ > elements ? size_ - elements : 0;
    return view;
  }

  template <typename U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> view;
    view.SetGlobalBuffer(reinterpret_cast<__gm__ U*>(GetPhyAddr()), emulator::elements_in<U>(bytes_in(size_)));
    return view;
  }

  uint64_t GetSize() const { return size_; }
  __gm__ T* GetPhyAddr(uint64_t index = 0) const {
    return reinterpret_cast<__gm__ T*>(ref_.address + bytes_in(index));  // NOLINT(performance-no-int-to-ptr)
  }
  void SetShapeInfo(const ShapeInfo& info) { shape_ = emulator::keep_shape(info); }
  ShapeInfo GetShapeInfo() const { return shape_ != nullptr ? *shape_ : ShapeInfo(); }

  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    ref_.bypasses_l2 = mode == CacheMode::CACHE_MODE_DISABLE;
  }

  const emulator::GlobalRef& ref() const { return ref_; }

 private:
  static uint64_t bytes_in(uint64_t elements) { return emulator::is_int4<T> ? elements / 2 : elements * sizeof(T); }

  OPSMITH_INLINE T* element(const emulator::Call& call, uint64_t index) const {
    const uintptr_t address = ref_.address + bytes_in(index);
    if (__builtin_expect(address - ref_.allocation >= ref_.allocation_bytes ||
                             --ref_.scalar_unit->global_accesses_left <= 0 ||
                             ref_.allocation == ref_.scalar_unit->stored_allocation,
                         0)) {
      emulator::check_global_element(call.api, call.site, ref_, address);
    }
    ref_.scalar_unit->use_cache(address + ref_.cache_offset);
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  emulator::GlobalRef ref_;
  uint64_t size_ = 0;
  const ShapeInfo* shape_ = nullptr;
};

template <typename T, CacheLine lines, DcciDst destination = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
  emulator::flush_lines(lines == CacheLine::ENTIRE_DATA_CACHE ? 0 : tensor.ref().address);
}

// UB is not cached.
template <typename T, CacheLine lines, DcciDst destination = DcciDst::CACHELINE_UB>
void DataCacheCleanAndInvalid(const LocalTensor<T>& /*tensor*/) {
  if (lines == CacheLine::ENTIRE_DATA_CACHE && destination == DcciDst::CACHELINE_ALL) emulator::flush_lines(0);
}

// It changes only speed.
template <typename Offset>
void DataCachePreload(const GlobalTensor<uint64_t>& /*tensor*/, Offset /*offset*/) {}

template <typename T>
T ReadGmByPassDCache(__gm__ T* address, emulator::Site site = emulator::Site::here()) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(address);
  return tensor(0, site);
}

template <typename T>
void WriteGmByPassDCache(__gm__ T* address, T value, emulator::Site site = emulator::Site::here()) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(address);
  tensor(0, site) = value;
}

}  // namespace AscendC
