// How a caller describes an aclnn operator's arguments.
#pragma once

#include <cstdint>

#include "acl/acl_base.h"

struct aclTensor;
struct aclScalar;
struct aclIntArray;
struct aclTensorList;
struct aclOpExecutor;

// The element type and the format are an aclDataType and an aclFormat.
extern "C" {
aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, int type, const int64_t* strides, int64_t offset,
                           int format, const int64_t* storage_shape, uint64_t storage_rank, void* storage);
aclScalar* aclCreateScalar(void* value, int type);
aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count);
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count);
int aclDestroyTensor(const aclTensor* tensor);
int aclDestroyScalar(const aclScalar* scalar);
int aclDestroyIntArray(const aclIntArray* array);
int aclDestroyTensorList(const aclTensorList* list);
}
