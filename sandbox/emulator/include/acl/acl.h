// The part of the ACL runtime that hosts use. Launches are synchronous, so streams carry nothing.
#pragma once

#include <cstddef>
#include <cstdint>

using aclError = int;
using aclrtStream = void*;
using aclrtBinHandle = void*;
using aclrtFuncHandle = void*;

constexpr aclError ACL_SUCCESS = 0;
constexpr aclError ACL_ERROR_NONE = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
constexpr aclError ACL_ERROR_RT_PARAM_INVALID = 107000;
constexpr aclError ACL_ERROR_RT_INVALID_DEVICEID = 107001;
constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;
constexpr aclError ACL_ERROR_RT_VECTOR_CORE_EXCEPTION = 507035;

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST,
  ACL_MEMCPY_HOST_TO_DEVICE,
  ACL_MEMCPY_DEVICE_TO_HOST,
  ACL_MEMCPY_DEVICE_TO_DEVICE
};

constexpr uint32_t ACL_RT_BINARY_MAGIC_ELF_AICORE = 0x43554245;
constexpr uint32_t ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE = 0x41415246;
constexpr uint32_t ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE = 0x41494343;

enum aclrtBinaryLoadOptionType {
  ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD = 1,
  ACL_RT_BINARY_LOAD_OPT_MAGIC,
  ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE
};

struct aclrtBinaryLoadOption {
  aclrtBinaryLoadOptionType type;
  union {
    uint32_t magic;
    uint32_t isLazyLoad;
    uint32_t reserved[4];
  } value;
};

struct aclrtBinaryLoadOptions {
  aclrtBinaryLoadOption* options;
  size_t numOpt;
};

// Its attributes are about scheduling and time, so none has a meaning here.
struct aclrtLaunchKernelCfg;

// The argument at `addrOffset` becomes the device address of the bytes from `dataOffset` on.
struct aclrtPlaceHolderInfo {
  uint32_t addrOffset;
  uint32_t dataOffset;
};

extern "C" {
aclError aclInit(const char* configuration);
aclError aclFinalize();
// Takes the reason that this thread's failed calls last left, such as a kernel's fault. Valid until the next call.
const char* aclGetRecentErrMsg();
const char* aclrtGetSocName();
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtGetDevice(int32_t* device);
aclError aclrtSetDevice(int32_t device);
aclError aclrtResetDevice(int32_t device);
aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtDestroyStream(aclrtStream stream);
// Accepted but not enforced: emulated time says nothing about the chip's.
aclError aclrtSetOpExecuteTimeOutV2(uint64_t microseconds, uint64_t* actual_microseconds);

aclError aclrtMallocHost(void** pointer, size_t bytes);
aclError aclrtFreeHost(void* pointer);
aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* pointer);
aclError aclrtMemcpy(void* dst, size_t capacity, const void* src, size_t bytes, aclrtMemcpyKind kind);
aclError aclrtMemcpyAsync(void* dst, size_t capacity, const void* src, size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream stream);
aclError aclrtMemset(void* dst, size_t capacity, int32_t value, size_t bytes);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtSynchronizeDevice();

aclError aclrtBinaryLoadFromData(const void* data, size_t bytes, const aclrtBinaryLoadOptions* options,
                                 aclrtBinHandle* binary);
aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* name, aclrtFuncHandle* function);
aclError aclrtBinaryUnLoad(aclrtBinHandle binary);
// Each element points at the value of one argument.
aclError aclrtLaunchKernelWithArgsArray(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream,
                                        aclrtLaunchKernelCfg* configuration, void** arguments);
// The arguments lie in one buffer, as the members of a struct would.
aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream,
                                       aclrtLaunchKernelCfg* configuration, void* arguments, size_t bytes,
                                       aclrtPlaceHolderInfo* placeholders, size_t placeholder_count);
}
