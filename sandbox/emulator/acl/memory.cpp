#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "opsmith/device.hpp"

aclError aclrtMallocHost(void** pointer, size_t bytes) {
  if (pointer == nullptr || bytes == 0) return ACL_ERROR_INVALID_PARAM;
  *pointer = std::malloc(bytes);
  return *pointer == nullptr ? ACL_ERROR_BAD_ALLOC : ACL_SUCCESS;
}

aclError aclrtFreeHost(void* pointer) {
  std::free(pointer);
  return ACL_SUCCESS;
}

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  if (pointer == nullptr || bytes == 0) return ACL_ERROR_INVALID_PARAM;
  *pointer = opsmith_device_allocate(bytes);
  return *pointer == nullptr ? ACL_ERROR_BAD_ALLOC : ACL_SUCCESS;
}

aclError aclrtFree(void* pointer) {
  opsmith_device_free(pointer);
  return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* dst, size_t capacity, const void* src, size_t bytes, aclrtMemcpyKind kind) {
  if (const aclError error = aclrtSynchronizeDevice(); error != ACL_SUCCESS) return error;
  if (bytes == 0) return ACL_SUCCESS;
  const bool to_device = opsmith_device_open(dst, bytes);
  const bool from_device = opsmith_device_open(src, bytes);
  const bool is_valid = bytes <= capacity && dst != nullptr && src != nullptr &&
                        to_device == (kind == ACL_MEMCPY_HOST_TO_DEVICE || kind == ACL_MEMCPY_DEVICE_TO_DEVICE) &&
                        from_device == (kind == ACL_MEMCPY_DEVICE_TO_HOST || kind == ACL_MEMCPY_DEVICE_TO_DEVICE);
  if (is_valid) std::memmove(dst, src, bytes);
  if (is_valid && (to_device || from_device))
    opsmith_device_time_copy("aclrtMemcpy", bytes, bytes, to_device != from_device);
  if (is_valid && kind == ACL_MEMCPY_DEVICE_TO_HOST) opsmith_device_count_bytes_to_host(bytes);
  if (to_device) opsmith_device_close(dst);
  if (from_device) opsmith_device_close(src);
  return is_valid ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtMemcpyAsync(void* dst, size_t capacity, const void* src, size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream /*stream*/) {
  return aclrtMemcpy(dst, capacity, src, bytes, kind);
}

aclError aclrtMemset(void* dst, size_t capacity, int32_t value, size_t bytes) {
  if (bytes > capacity || !opsmith_device_open(dst, bytes)) return ACL_ERROR_INVALID_PARAM;
  std::memset(dst, value, bytes);
  opsmith_device_time_copy("aclrtMemset", 0, bytes, false);
  opsmith_device_close(dst);
  return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void* dst, size_t capacity, int32_t value, size_t bytes, aclrtStream /*stream*/) {
  return aclrtMemset(dst, capacity, value, bytes);
}
