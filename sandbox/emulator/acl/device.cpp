// One device, whose streams have always finished.
#include "opsmith/device.hpp"

#include <cstdio>

#include "sandbox/emulator/acl/errors.hpp"

namespace opsmith::emulator {
namespace {

aclError check_device(int32_t device) {
  if (device == 0) return ACL_SUCCESS;
  return fail(ACL_ERROR_RT_INVALID_DEVICEID, "there is no device " + std::to_string(device) + "; the emulator is 0");
}

template <typename T>
aclError give(T* result, T value) {
  if (result == nullptr) return fail(ACL_ERROR_INVALID_PARAM, "the pointer for the result is null");
  *result = value;
  return ACL_SUCCESS;
}

}  // namespace

extern "C" aclError aclInit(const char* /*configuration*/) {
  return ACL_SUCCESS;
}

extern "C" aclError aclFinalize() {
  return ACL_SUCCESS;
}

extern "C" const char* aclrtGetSocName() {
  return "Ascend910B2";
}

extern "C" aclError aclrtGetDeviceCount(uint32_t* count) {
  return give(count, 1U);
}

extern "C" aclError aclrtGetDevice(int32_t* device) {
  return give(device, 0);
}

extern "C" aclError aclrtSetDevice(int32_t device) {
  return check_device(device);
}

// A fault outlives this, so that a candidate cannot hide one.
extern "C" aclError aclrtResetDevice(int32_t device) {
  return check_device(device);
}

extern "C" aclError aclrtGetCurrentContext(aclrtContext* context) {
  static char handle;
  return give<aclrtContext>(context, &handle);
}

extern "C" aclError aclrtSetCurrentContext(aclrtContext context) {
  return context == nullptr ? fail(ACL_ERROR_INVALID_PARAM, "the context is null") : ACL_SUCCESS;
}

extern "C" aclError aclrtCreateContext(aclrtContext* context, int32_t device) {
  const aclError error = check_device(device);
  return error == ACL_SUCCESS ? aclrtGetCurrentContext(context) : error;
}

extern "C" aclError aclrtDestroyContext(aclrtContext context) {
  return aclrtSetCurrentContext(context);
}

extern "C" aclError aclrtCreateStream(aclrtStream* stream) {
  static char handle;
  return give<aclrtStream>(stream, &handle);
}

extern "C" aclError aclrtDestroyStream(aclrtStream stream) {
  return stream == nullptr ? fail(ACL_ERROR_INVALID_PARAM, "the default stream cannot be destroyed") : ACL_SUCCESS;
}

extern "C" aclError aclrtSetOpExecuteTimeOutV2(uint64_t microseconds, uint64_t* actual_microseconds) {
  return give(actual_microseconds, microseconds);
}

extern "C" aclError aclrtSynchronizeStream(aclrtStream /*stream*/) {
  return aclrtSynchronizeDevice();
}

extern "C" aclError aclrtSynchronizeStreamWithTimeout(aclrtStream /*stream*/, int32_t /*milliseconds*/) {
  return aclrtSynchronizeDevice();
}

extern "C" aclError aclrtSynchronizeDevice() {
  std::fflush(stdout);  // What kernels print appears now, as on the chip.
  const char* fault = opsmith_device_fault();
  return fault == nullptr ? ACL_SUCCESS : fail(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, fault);
}

}  // namespace opsmith::emulator
