// LocalTensor and GlobalTensor. Element access is checked inline; the runtime is called only to complain.
#pragma once

#include "ascendc/language.hpp"

namespace AscendC {

template <typename T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  LocalTensor(const emulator::LocalRef& ref, int64_t bytes) : ref_(ref), bytes_(bytes) {
    ref_.type = emulator::dtype_of<T>();
  }
  explicit LocalTensor(const emulator::LocalRef& ref) : LocalTensor(ref, ref.buffer_bytes - ref.offset) {}

  T GetValue(uint32_t index, emulator::Site site = emulator::Site::here()) const {
    return *element({"LocalTensor::GetValue", site}, index);
  }

  template <typename Value>
  void SetValue(uint32_t index, Value value, emulator::Site site = emulator::Site::here()) const {
    *element({"LocalTensor::SetValue", site}, index) = static_cast<T>(value);
  }

  T& operator()(uint32_t index, emulator::Site site = emulator::Site::here()) const {
    return *element({"LocalTensor::operator()", site}, index);
  }

  // A view that starts `elements` further on; not an element.
  LocalTensor operator[](uint32_t elements) const {
    LocalTensor view = *this;
    view.ref_.offset += bytes_in(elements);
    view.bytes_ -= bytes_in(elements);
    return view;
  }

  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return {ref_, bytes_};
  }

  uint32_t GetSize() const { return bytes_ > 0 ? static_cast<uint32_t>(bytes_ / sizeof(T)) : 0; }
  uint32_t GetLength() const { return GetSize() * sizeof(T); }
  void SetSize(uint32_t elements) { bytes_ = bytes_in(elements); }
  uint64_t GetPhyAddr(uint32_t index = 0) const {
    return reinterpret_cast<uintptr_t>(ref_.buffer) + ref_.offset + bytes_in(index);
  }

  const emulator::LocalRef& ref() const { return ref_; }

 private:
  // Signed, so that a fault shows a negative index as the kernel computed it.
  static int64_t bytes_in(uint32_t elements) { return static_cast<int32_t>(elements) * int64_t{sizeof(T)}; }

  T* element(const emulator::Call& call, uint32_t index) const {
    const int64_t offset = ref_.offset + bytes_in(index);
    if (__builtin_expect(offset >= 0 && offset + int64_t{sizeof(T)} <= ref_.buffer_bytes, 1)) {
      return reinterpret_cast<T*>(ref_.buffer + offset);
    }
    return checked_element(call.api, call.site, index);
  }

  __attribute__((noinline, cold)) T* checked_element(const char* api, emulator::Site site, uint32_t index) const {
    return reinterpret_cast<T*>(emulator::local_bytes({api, site}, "the tensor", (*this)[index].ref_, sizeof(T), 1));
  }

  emulator::LocalRef ref_{nullptr, 0, 0, emulator::Memory::ub, emulator::dtype_of<T>()};
  int64_t bytes_ = 0;
};

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  // The chip does not enforce `elements`, so bounds are those of the real allocation.
  void SetGlobalBuffer(T* buffer, uint64_t elements = 0) {
    ref_ = emulator::locate_global(buffer, emulator::dtype_of<std::remove_cv_t<T>>());
    size_ = elements;
  }

  T GetValue(uint64_t index, emulator::Site site = emulator::Site::here()) const {
    return *element({"GlobalTensor::GetValue", site}, index);
  }

  void SetValue(uint64_t index, T value, emulator::Site site = emulator::Site::here()) const {
    *element({"GlobalTensor::SetValue", site}, index) = value;
  }

  T& operator()(uint64_t index, emulator::Site site = emulator::Site::here()) const {
    return *element({"GlobalTensor::operator()", site}, index);
  }

  GlobalTensor operator[](uint64_t elements) const {
    GlobalTensor view = *this;
    view.ref_.address += elements * sizeof(T);
    view.size_ = size_ > elements ? size_ - elements : 0;
    return view;
  }

  uint64_t GetSize() const { return size_; }
  T* GetPhyAddr(uint64_t index = 0) const {
    return reinterpret_cast<T*>(ref_.address + index * sizeof(T));  // NOLINT(performance-no-int-to-ptr)
  }
  void SetL2CacheHint(CacheMode /*mode*/) {}

  const emulator::GlobalRef& ref() const { return ref_; }

 private:
  T* element(const emulator::Call& call, uint64_t index) const {
    const uint64_t offset = ref_.address + index * sizeof(T) - ref_.allocation;
    if (__builtin_expect(offset < ref_.allocation_bytes, 1)) return GetPhyAddr(index);
    return checked_element(call.api, call.site, index);
  }

  __attribute__((noinline, cold)) T* checked_element(const char* api, emulator::Site site, uint64_t index) const {
    return reinterpret_cast<T*>(emulator::global_bytes({api, site}, "the tensor", (*this)[index].ref_, sizeof(T)));
  }

  emulator::GlobalRef ref_;
  uint64_t size_ = 0;
};

// Scalar access to global memory is coherent here, so there is nothing to flush.
template <typename T, CacheLine lines, DcciDst destination = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& /*tensor*/) {}

}  // namespace AscendC
