// What the virtual card's aclnn operators are made of. Each has two halves: <name>GetWorkspaceSize makes an executor,
// and <name> runs it, on the thread of torch_npu's task queue.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

struct aclTensor {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  int64_t offset;
  int type;  // an aclDataType, whose numbers are also ge::DataType's
  void* storage;
};

struct aclScalar {
  alignas(16) std::array<char, 16> bytes;
  int type;
};

struct aclIntArray {
  std::vector<int64_t> values;
};

struct aclTensorList {
  std::vector<const aclTensor*> tensors;
};

struct aclOpExecutor;

namespace opsmith::virtual_card {

int element_bytes(int type);

// `work` throws if the operator fails. Its arguments live until it has run.
int plan(const char* name, std::function<void()> work, uint64_t* workspace_bytes, aclOpExecutor** executor);
int execute(aclOpExecutor* executor);

}  // namespace opsmith::virtual_card

#define OPSMITH_WITHOUT_PARENTHESES(...) __VA_ARGS__
#define ACLNN_OPERATOR(name, parameters, ...)                                                                      \
  extern "C" int aclnn##name##GetWorkspaceSize(OPSMITH_WITHOUT_PARENTHESES parameters, uint64_t* workspace_bytes,  \
                                               aclOpExecutor** executor) {                                         \
    return ::opsmith::virtual_card::plan(#name, [=] { __VA_ARGS__; }, workspace_bytes, executor);                  \
  }                                                                                                                \
  extern "C" int aclnn##name(void* /*workspace*/, uint64_t /*bytes*/, aclOpExecutor* executor, void* /*stream*/) { \
    return ::opsmith::virtual_card::execute(executor);                                                             \
  }
