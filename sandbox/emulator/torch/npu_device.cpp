// The `npu` device for PyTorch: it can hold, view, fill and copy tensors, and refuses to compute.
// opsmith compiles this file against the user's PyTorch, from version 2.0 on.
#include <torch/extension.h>

#include <ATen/EmptyTensor.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_as_complex_native.h>
#include <ATen/ops/view_as_real_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>
#include <torch/version.h>

#include <cstring>
#include <string>
#include <vector>

#include "opsmith/device.hpp"
#include "opsmith/task_queue.hpp"

#define OPSMITH_TORCH_AT_LEAST(minor) (TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= (minor))

#if OPSMITH_TORCH_AT_LEAST(6)
#include <ATen/detail/PrivateUse1HooksInterface.h>
#endif

namespace opsmith::emulator {
namespace {

// c10::optional in old versions and std::optional in new ones.
template <typename T>
struct RebindOptional;
template <template <typename> class Template, typename Old>
struct RebindOptional<Template<Old>> {
  template <typename T>
  using To = Template<T>;
};
template <typename T>
using Optional = RebindOptional<decltype(at::TensorOptions().device_opt())>::To<T>;

constexpr c10::DeviceType npu = c10::DeviceType::PrivateUse1;

// Every index names the same device.
c10::Device the_device() {
  return {npu, 0};
}

void synchronize() {
  opsmith_queue_drain();
  const char* fault = opsmith_device_fault();
  TORCH_CHECK(fault == nullptr, "npu kernel fault: ", fault);
}

// A queued task may still use it.
void free_on_device(void* data) {
  opsmith_queue_submit(opsmith_device_free, data);
}

c10::DataPtr allocate_on_device(size_t bytes) {
  void* data = bytes == 0 ? nullptr : opsmith_device_allocate(bytes);
  TORCH_CHECK(bytes == 0 || data != nullptr, "npu out of memory: could not allocate ", bytes, " bytes");
  return {data, data, &free_on_device, the_device()};
}

// Lets the host touch an allocation for as long as it lives.
class HostAccess {
 public:
  explicit HostAccess(const void* data) : data_(opsmith_device_open(data, 0) ? data : nullptr) {}
  HostAccess(const HostAccess&) = delete;
  HostAccess& operator=(const HostAccess&) = delete;
  ~HostAccess() { opsmith_device_close(data_); }

 private:
  const void* data_;
};

void copy_device_bytes(void* dst, const void* src, size_t bytes) {
  opsmith_queue_drain();
  const HostAccess to(dst);
  const HostAccess from(src);
  if (bytes > 0) std::memcpy(dst, src, bytes);
}

struct Allocator final : c10::Allocator {
#if OPSMITH_TORCH_AT_LEAST(3)
  c10::DataPtr allocate(size_t bytes) override { return allocate_on_device(bytes); }
  void copy_data(void* dst, const void* src, size_t bytes) const override { copy_device_bytes(dst, src, bytes); }
#else
  c10::DataPtr allocate(size_t bytes) const override { return allocate_on_device(bytes); }
#endif
  c10::DeleterFnPtr raw_deleter() const override { return &free_on_device; }
};

Allocator allocator;

struct DeviceGuard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return npu; }
  c10::Device exchangeDevice(c10::Device /*device*/) const override { return the_device(); }
  c10::Device getDevice() const override { return the_device(); }
  void setDevice(c10::Device /*device*/) const override {}
  void uncheckedSetDevice(c10::Device /*device*/) const noexcept override {}
  c10::Stream getStream(c10::Device /*device*/) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, the_device());
  }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override { return getStream(stream.device()); }
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  bool queryStream(const c10::Stream& /*stream*/) const override { return true; }
  void synchronizeStream(const c10::Stream& /*stream*/) const override { synchronize(); }
};

#if OPSMITH_TORCH_AT_LEAST(6)
// PyTorch asks these of any registered accelerator, even in code that stays on the CPU.
// NOLINTBEGIN(modernize-use-override): which of them are virtual depends on the version.
struct Hooks final : at::PrivateUse1HooksInterface {
  bool isBuilt() const { return true; }
  bool isAvailable() const { return true; }
  bool hasPrimaryContext(c10::DeviceIndex /*device*/) const { return true; }
  c10::Allocator* getPinnedMemoryAllocator() const { return c10::GetAllocator(c10::DeviceType::CPU); }
};
// NOLINTEND(modernize-use-override)
#endif

// A CPU tensor over the same bytes as a tensor on either device. They can be touched while the result of `open` lives.
class HostView {
 public:
  explicit HostView(const at::Tensor& tensor)
      : allocation_(tensor.is_cpu() ? nullptr : tensor.storage().data()), tensor_(tensor) {
    if (tensor.is_cpu()) return;
    tensor_ = at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), at::TensorOptions(tensor.dtype()));
    tensor_._set_conj(tensor.is_conj());
    tensor_._set_neg(tensor.is_neg());
  }

  HostAccess open() const { return HostAccess(allocation_); }
  const at::Tensor& tensor() const { return tensor_; }

 private:
  const void* allocation_;
  at::Tensor tensor_;
};

at::Tensor empty(at::IntArrayRef size, Optional<at::ScalarType> dtype, Optional<at::Layout> /*layout*/,
                 Optional<at::Device> /*device*/, Optional<bool> /*pin_memory*/, Optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(size, &allocator, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                   c10::dtype_or_default(dtype), format);
}

at::Tensor empty_strided(at::IntArrayRef size, at::IntArrayRef stride, Optional<at::ScalarType> dtype,
                         Optional<at::Layout> /*layout*/, Optional<at::Device> /*device*/,
                         Optional<bool> /*pin_memory*/) {
  return at::detail::empty_strided_generic(size, stride, &allocator, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                           c10::dtype_or_default(dtype));
}

at::Tensor copy_from(const at::Tensor& src, const at::Tensor& dst, bool /*non_blocking*/) {
  if (dst.is_cpu()) {
    synchronize();
    opsmith_device_count_bytes_to_host(src.numel() * src.element_size());
  }
  if (src.is_cpu()) opsmith_queue_drain();  // A copy to or from the host waits for the queue, and does not join it.
  if (dst.numel() == 0) return dst;
  submit_task([to = HostView(dst), from = HostView(src)] {
    const HostAccess access[] = {to.open(), from.open()};
    to.tensor().copy_(from.tensor());
  });
  return dst;
}

at::Tensor copy_from_and_resize(const at::Tensor& src, const at::Tensor& dst) {
  return copy_from(src, dst.resize_(src.sizes()), false);
}

at::Scalar read_scalar(const at::Tensor& self) {
  synchronize();
  opsmith_device_count_bytes_to_host(self.element_size());
  const HostView view(self);
  const HostAccess access = view.open();
  return at::_local_scalar_dense(view.tensor());
}

at::Tensor& fill(at::Tensor& self, const at::Scalar& value) {
  if (self.numel() == 0) return self;
  submit_task([view = HostView(self), value] {
    const HostAccess access = view.open();
    view.tensor().fill_(value);
  });
  return self;
}

at::Tensor& fill_from_tensor(at::Tensor& self, const at::Tensor& value) {
  TORCH_CHECK(value.dim() == 0, "fill_ takes a 0-dimensional value, but got ", value.dim(), " dimensions");
  return self.copy_(value);
}

at::Tensor& zero(at::Tensor& self) {
  return fill(self, 0);
}

void grow_storage_to_fit(const at::Tensor& self) {
  const size_t needed =
      at::detail::computeStorageNbytes(self.sizes(), self.strides(), self.element_size(), self.storage_offset());
  const c10::Storage& storage = self.storage();
  if (self.numel() == 0 || needed <= storage.nbytes()) return;
  c10::DataPtr grown = allocate_on_device(needed);
  copy_device_bytes(grown.get(), storage.data(), storage.nbytes());
  storage.set_data_ptr_noswap(std::move(grown));
  storage.set_nbytes(needed);
}

const at::Tensor& resize(const at::Tensor& self, at::IntArrayRef size, Optional<at::MemoryFormat> format) {
  at::detail::check_size_nonnegative(size);
  if (self.sizes() != size) self.unsafeGetTensorImpl()->set_sizes_contiguous(size);
  if (format) self.unsafeGetTensorImpl()->empty_tensor_restride(*format);
  grow_storage_to_fit(self);
  return self;  // NOLINT(bugprone-return-const-ref-from-parameter): the schema demands it
}

at::Tensor& set_storage(at::Tensor& self, at::Storage storage, int64_t offset, at::IntArrayRef size,
                        at::IntArrayRef stride) {
  TORCH_CHECK(storage.device_type() == npu, "set_ on an npu tensor needs npu storage");
  c10::TensorImpl* impl = self.unsafeGetTensorImpl();
  impl->set_storage_keep_dtype(std::move(storage));
  impl->set_storage_offset(offset);
  if (stride.empty()) {
    impl->set_sizes_contiguous(size);
  } else {
    impl->set_sizes_and_strides(size, stride);
  }
  grow_storage_to_fit(self);
  return self;
}

at::Tensor& set_whole_storage(at::Tensor& self, at::Storage storage) {
  const auto elements = static_cast<int64_t>(storage.nbytes() / self.element_size());
  return set_storage(self, std::move(storage), 0, {elements}, {});
}

at::Tensor& set_tensor(at::Tensor& self, const at::Tensor& source) {
  if (self.is_same(source)) return self;
  return set_storage(self, source.storage(), source.storage_offset(), source.sizes(), source.strides());
}

void refuse(const c10::OperatorHandle& op, torch::jit::Stack* /*stack*/) {
  // The dispatcher often arrives at an `out` overload that the caller never wrote, so the overload is left off.
  TORCH_CHECK(false, op.operator_name().name,
              " is not allowed on the npu device: the computation must be done by an AscendC kernel. PyTorch may only "
              "allocate, view, fill and copy tensors.");
}

C10_REGISTER_GUARD_IMPL(PrivateUse1, DeviceGuard);

}  // namespace

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("empty.memory_format", TORCH_FN(empty));
  library.impl("empty_strided", TORCH_FN(empty_strided));
  library.impl("_copy_from", TORCH_FN(copy_from));
  library.impl("_copy_from_and_resize", TORCH_FN(copy_from_and_resize));
  library.impl("_local_scalar_dense", TORCH_FN(read_scalar));
  library.impl("fill_.Scalar", TORCH_FN(fill));
  library.impl("fill_.Tensor", TORCH_FN(fill_from_tensor));
  library.impl("zero_", TORCH_FN(zero));
  library.impl("resize_", TORCH_FN(resize));
  library.impl("set_.source_Storage_storage_offset", TORCH_FN(set_storage));
  library.impl("set_.source_Storage", TORCH_FN(set_whole_storage));
  library.impl("set_.source_Tensor", TORCH_FN(set_tensor));
  library.impl("as_strided", TORCH_FN(at::native::as_strided_tensorimpl));
  library.impl("view", TORCH_FN(at::native::view));
  library.impl("_reshape_alias", TORCH_FN(at::native::_reshape_alias));
  library.impl("unfold", TORCH_FN(at::native::unfold));
  library.impl("view_as_real", TORCH_FN(at::native::view_as_real));
  library.impl("view_as_complex", TORCH_FN(at::native::view_as_complex));
  // These have defaults of their own, which would bypass the fallback and fail in other words.
  for (const char* name : {"convolution_overrideable", "convolution_backward_overrideable"}) {
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<&refuse>());
  }
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&refuse>());
}

#if !OPSMITH_TORCH_AT_LEAST(1)
// Later versions let a custom operator without a derivative through by themselves.
TORCH_LIBRARY_IMPL(_, AutogradPrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFallthrough());
}
#endif

PYBIND11_MODULE(_opsmith_npu, module) {
  c10::SetAllocator(npu, &allocator);
#if OPSMITH_TORCH_AT_LEAST(6)
  static Hooks hooks;
  at::RegisterPrivateUse1HooksInterface(&hooks);
#endif
  module.def("synchronize", torch::wrap_pybind_function([] { synchronize(); }));
  module.def("drain_queue", torch::wrap_pybind_function([] { return opsmith_queue_drain(); }));
  module.def("hold_queue", &opsmith_device_hold_queue);
  module.def("launches", &opsmith_device_launches);
  module.def("bytes_to_host", &opsmith_device_bytes_to_host);
}

}  // namespace opsmith::emulator
