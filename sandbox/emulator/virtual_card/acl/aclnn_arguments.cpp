// The part of aclnn that every operator shares: its arguments and its executor.
#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include "aclnn/acl_meta.h"
#include "aclnn/executor.hpp"
#include "sandbox/emulator/acl/errors.hpp"
#include "sandbox/emulator/virtual_card/acl/driver.hpp"
#include "sandbox/emulator/virtual_card/acl/tasks.hpp"

struct aclOpExecutor {
  std::string name;
  std::string shapes;
  std::function<void()> work;
};

namespace opsmith::virtual_card {
namespace {

// Of the tensors that this thread has described since its last operator.
thread_local std::string described_shapes;

template <typename T>
int destroy(const T* object) {
  delete object;
  return ACL_SUCCESS;
}

}  // namespace

int element_bytes(int type) {
  static const std::map<int, int> kBytes{{0, 4}, {1, 2},  {2, 1},  {3, 4},  {4, 1},  {6, 2},   {7, 2}, {8, 4},
                                         {9, 8}, {10, 8}, {11, 8}, {12, 1}, {16, 8}, {17, 16}, {27, 2}};
  return kBytes.contains(type) ? kBytes.at(type) : 1;
}

int plan(const char* name, std::function<void()> work, uint64_t* workspace_bytes, aclOpExecutor** executor) {
  *workspace_bytes = 0;
  *executor = new aclOpExecutor{name, std::exchange(described_shapes, {}), std::move(work)};
  return ACL_SUCCESS;
}

int execute(aclOpExecutor* executor) {
  constexpr aclError bad_parameter = 161002;
  const std::unique_ptr<aclOpExecutor> task(executor);
  aclError error = ACL_SUCCESS;
  run_task("aclnn" + task->name + '_' + task->name + "AiCore_" + task->name, task->shapes, [&] {
    try {
      task->work();
    } catch (const std::exception& refusal) {
      const std::string text = refusal.what();
      error = emulator::fail(bad_parameter, text.substr(0, text.find('\n')));
      log_error(text.substr(0, text.find('\n')));
    }
  });
  return error;
}

}  // namespace opsmith::virtual_card

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, int type, const int64_t* strides, int64_t offset,
                           int /*format*/, const int64_t* /*storage_shape*/, uint64_t /*storage_rank*/, void* storage) {
  std::string& text = opsmith::virtual_card::described_shapes;
  if (!text.empty()) text += ';';
  for (uint64_t axis = 0; axis < rank; ++axis) text += (axis == 0 ? "" : ",") + std::to_string(shape[axis]);
  return new aclTensor{{shape, shape + rank}, {strides, strides + rank}, offset, type, storage};
}

aclScalar* aclCreateScalar(void* value, int type) {
  auto* scalar = new aclScalar{{}, type};
  std::memcpy(scalar->bytes.data(), value, opsmith::virtual_card::element_bytes(type));
  return scalar;
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) {
  return new aclIntArray{{values, values + count}};
}

aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count) {
  return new aclTensorList{{tensors, tensors + count}};
}

int aclDestroyTensor(const aclTensor* tensor) {
  return opsmith::virtual_card::destroy(tensor);
}

int aclDestroyScalar(const aclScalar* scalar) {
  return opsmith::virtual_card::destroy(scalar);
}

int aclDestroyIntArray(const aclIntArray* array) {
  return opsmith::virtual_card::destroy(array);
}

int aclDestroyTensorList(const aclTensorList* list) {
  if (list == nullptr) return ACL_SUCCESS;
  for (const aclTensor* tensor : list->tensors) delete tensor;
  return opsmith::virtual_card::destroy(list);
}
