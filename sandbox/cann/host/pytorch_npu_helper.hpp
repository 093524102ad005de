// EXEC_NPU_CMD on a card. It takes the place of an operator project's own copy, and calls only that project's
// operators.
#pragma once

#include <torch/extension.h>

#include <dlfcn.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "aclnn/acl_meta.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

namespace opsmith::cann {

inline void* find_function(const std::string& name) {
  static void* const library = [] {
    const char* package = std::getenv("ASCEND_CUSTOM_OPP_PATH");
    TORCH_CHECK(package != nullptr, "ASCEND_CUSTOM_OPP_PATH does not name the project's package");
    void* opened = dlopen((std::string(package) + "/op_api/lib/libcust_opapi.so").c_str(), RTLD_LAZY);
    TORCH_CHECK(opened != nullptr, dlerror());
    return opened;
  }();
  void* function = dlsym(library, name.c_str());
  TORCH_CHECK(function != nullptr, "the project defines no ", name);
  return function;
}

inline void require_success(const std::string& name, int error) {
  if (error == 0) return;
  const char* reason = aclGetRecentErrMsg();
  TORCH_CHECK(false, name, " failed, error code is ", error, ": ", reason == nullptr ? "" : reason);
}

inline aclDataType element_type(at::ScalarType type) {
  constexpr std::pair<at::ScalarType, aclDataType> known[] = {
      {at::kFloat, ACL_FLOAT}, {at::kHalf, ACL_FLOAT16}, {at::kBFloat16, ACL_BF16}, {at::kDouble, ACL_DOUBLE},
      {at::kChar, ACL_INT8},   {at::kByte, ACL_UINT8},   {at::kShort, ACL_INT16},   {at::kInt, ACL_INT32},
      {at::kLong, ACL_INT64},  {at::kBool, ACL_BOOL}};
  for (const auto& [ours, theirs] : known) {
    if (ours == type) return theirs;
  }
  TORCH_CHECK(false, "an operator cannot take a tensor of ", type);
}

// Turns a call's arguments into aclnn's, and owns those until the queued operator has been submitted.
class OperatorArguments {
 public:
  aclTensor* convert(const at::Tensor& tensor) {
    if (!tensor.defined()) return nullptr;
    // A single number may come from the CPU.
    const at::Tensor dense = tensor.is_cpu() && tensor.dim() == 0 ? tensor.to(at::kPrivateUse1) : tensor.contiguous();
    tensors_.emplace_back(tensor, dense);
    return own(
        aclCreateTensor(dense.sizes().data(), dense.dim(), element_type(dense.scalar_type()), dense.strides().data(), 0,
                        ACL_FORMAT_ND, dense.sizes().data(), dense.dim(), dense.data_ptr()),
        aclDestroyTensor);
  }
  aclTensor* convert(const c10::optional<at::Tensor>& tensor) { return convert(tensor.value_or(at::Tensor())); }
  aclTensor* convert(std::nullptr_t /*nothing*/) { return nullptr; }
  aclIntArray* convert(at::IntArrayRef list) {
    return own(aclCreateIntArray(list.data(), list.size()), aclDestroyIntArray);
  }
  const char* convert(const char* text) { return text; }
  const char* convert(const std::string& text) { return text.c_str(); }

  // As wide as aclnn declares them.
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  std::conditional_t<std::is_integral_v<T>, int64_t, double> convert(T number) {
    return number;
  }

  // Any of them may be an output. The tensors are let go here, since the queue's thread must not free them.
  void copy_back() {
    for (const auto& [given, dense] : std::exchange(tensors_, {})) {
      if (!given.is_contiguous() && !given.is_cpu() && given.is_non_overlapping_and_dense()) given.copy_(dense);
    }
  }

 private:
  template <typename T, typename Destroy>
  T* own(T* object, Destroy destroy) {
    owned_.emplace_back(std::shared_ptr<T>(object, destroy));
    return object;
  }

  std::vector<std::shared_ptr<void>> owned_;
  std::vector<std::pair<at::Tensor, at::Tensor>> tensors_;
};

template <typename... Values>
void execute_operator(const std::string& api, const Values&... values) {
  const auto arguments = std::make_shared<OperatorArguments>();
  using Plan = int (*)(decltype(arguments->convert(values))..., uint64_t*, aclOpExecutor**);
  using Run = int (*)(void*, uint64_t, aclOpExecutor*, aclrtStream);
  const auto run = reinterpret_cast<Run>(find_function(api));
  const auto plan = reinterpret_cast<Plan>(find_function(api + "GetWorkspaceSize"));
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  require_success(api, plan(arguments->convert(values)..., &bytes, &executor));

  const at::Tensor workspace =
      at::empty({static_cast<int64_t>(bytes)}, at::TensorOptions(at::kPrivateUse1).dtype(at::kByte));
  void* const scratch = bytes == 0 ? nullptr : workspace.data_ptr();
  void* const stream = c10_npu::getCurrentNPUStream().stream(false);  // The launch takes its turn in the queue.
  const auto launch = [api, run, scratch, bytes, executor, stream, arguments] {
    require_success(api, run(scratch, bytes, executor, stream));
    return 0;
  };
  at_npu::native::OpCommand command;
  command.Name(api).SetCustomHandler(launch).Run();
  arguments->copy_back();
}

}  // namespace opsmith::cann

#define EXEC_NPU_CMD(api, ...) ::opsmith::cann::execute_operator(#api, __VA_ARGS__)
