// The calls of ACL that torch_npu needs an answer from. Memory, events and binaries are the emulator's own, and
// install.py supplies the calls that need only succeed or fail.
#include <atomic>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "opsmith/device.hpp"
#include "sandbox/emulator/acl/errors.hpp"
#include "sandbox/emulator/chips.hpp"
#include "sandbox/emulator/virtual_card/acl/driver.hpp"
#include "sandbox/emulator/virtual_card/acl/profiler.hpp"
#include "sandbox/emulator/virtual_card/acl/tasks.hpp"

namespace opsmith::virtual_card {
namespace {

using emulator::fail;

constexpr aclError no_context = 107002;
constexpr aclError out_of_memory = 207001;
constexpr aclError vector_core_timeout = 507034;
constexpr std::string_view without_jit = "disable";  // So operators go to aclnn.

thread_local int current_device = -1;
std::atomic<int> opened_device = -1;
std::atomic<uint64_t> kernel_limit_us = 1091'000'000;

template <typename T, typename Value>
aclError answer(T* result, Value value) {
  *result = static_cast<T>(value);
  return ACL_SUCCESS;
}

const emulator::Chip& imitated_chip() {
  return *emulator::find_chip(opsmith_device_chip());
}

aclError answer_text(char* result, std::string_view text) {
  result[text.copy(result, text.size())] = '\0';
  return ACL_SUCCESS;
}

aclError answer_version(char* result) {
  const char* version = std::getenv("VIRTUAL_CARD_CANN");
  return version == nullptr ? ACL_ERROR_INVALID_PARAM : answer_text(result, version);
}

aclError report_fault(const std::string& fault) {
  // The emulator sees at once what the chip finds out by its time limit.
  const bool hangs = fault.find("WaitFlag") != std::string::npos;
  const std::string reason = hangs ? "the task ran for " + std::to_string(kernel_limit_us / 1'000'000) + " s" : fault;
  static std::atomic_flag is_logged;
  if (!is_logged.test_and_set()) log_error("EZ9999 errorStr: " + reason);
  return fail(hangs ? vector_core_timeout : ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "EZ9999: Inner Error!");
}

}  // namespace

extern "C" {

// By this the timer knows that its times are not a card's.
void opsmith_virtual_card() {}

const char* aclrtGetSocName() {
  return opsmith_device_chip();
}

aclError aclsysGetCANNVersion(int /*package*/, char* version) {
  return answer_version(version);
}

aclError aclsysGetVersionStr(char* /*package*/, char* version) {
  return answer_version(version);
}

size_t aclGetCompileoptSize(int /*option*/) {
  return without_jit.size() + 1;
}

aclError aclGetCompileopt(int /*option*/, char* value, size_t /*room*/) {
  return answer_text(value, without_jit);
}

aclError aclopCompileAndExecute(const char* type) {
  constexpr aclError no_such_operator = 500002;
  const std::string reason = std::string("the virtual card has no operator ") + type;
  log_error(reason);
  return fail(no_such_operator, reason);
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  return answer(count, visible_cards().size());
}

aclError aclrtGetPhyDevIdByLogicDevId(int32_t logical_id, int32_t* physical_id) {
  const std::vector<int> cards = visible_cards();
  if (logical_id < 0 || logical_id >= std::ssize(cards)) return ACL_ERROR_RT_INVALID_DEVICEID;
  return answer(physical_id, card_setting("is_really") != 0 ? card_setting("is_really") : cards[logical_id]);
}

aclError aclrtSetDevice(int32_t device) {
  const aclError error = open_card(device);
  if (error == ACL_SUCCESS) opened_device = current_device = device;
  return error;
}

aclError aclrtGetDevice(int32_t* device) {
  return current_device < 0 ? no_context : answer(device, current_device);
}

aclError aclrtGetCurrentContext(void** context) {
  return answer(context, &opened_device);
}

aclError aclrtSetCurrentContext(void* /*context*/) {
  return answer(&current_device, opened_device.load());
}

aclError aclrtGetPrimaryCtxState(int32_t device, uint32_t* /*flags*/, int32_t* is_active) {
  return answer(is_active, device == opened_device);
}

aclError aclrtGetSysParamOpt(int /*option*/, int64_t* value) {
  return answer(value, 0);
}

aclError aclrtCtxGetSysParamOpt(int /*option*/, int64_t* value) {
  return answer(value, 0);
}

aclError aclrtSetOpExecuteTimeOut(uint32_t seconds) {
  kernel_limit_us = seconds * uint64_t{1'000'000};
  return ACL_SUCCESS;
}

aclError aclrtSetOpExecuteTimeOutV2(uint64_t microseconds, uint64_t* granted) {
  return answer(granted, kernel_limit_us = microseconds);
}

aclError aclrtGetMemInfo(int /*kind*/, size_t* free, size_t* total) {
  return answer(free, *total = static_cast<size_t>(imitated_chip().memory_gib) << 30);
}

// In both, 0 asks for the cube cores and 1 for the vector cores.
aclError aclGetDeviceCapability(uint32_t /*device*/, int kind, int64_t* value) {
  const emulator::Chip& chip = imitated_chip();
  return answer(value, kind == 0 ? chip.cube_cores : kind == 1 ? chip.vector_cores() : chip.l2_mib << 20);
}

aclError aclrtGetDeviceResLimit(int32_t /*device*/, int kind, uint32_t* cores) {
  return answer(cores, kind == 0 ? imitated_chip().cube_cores : imitated_chip().vector_cores());
}

aclError aclrtMallocAlign32(void** pointer, size_t bytes, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(pointer, bytes, policy) == ACL_SUCCESS ? ACL_SUCCESS : out_of_memory;
}

aclError aclrtCreateStream(aclrtStream* stream) {
  static std::atomic<uintptr_t> last = 0;
  return answer(stream, reinterpret_cast<aclrtStream>(++last));  // NOLINT(performance-no-int-to-ptr): only a name
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/, uint32_t /*flags*/) {
  return aclrtCreateStream(stream);
}

aclError aclrtSynchronizeDevice() {
  std::fflush(stdout);  // What kernels print appears now, as on the chip.
  if (card_is_dead() && has_run_a_task()) return fail(out_of_memory, "memory exhausted");  // As dead cards say.
  const char* fault = opsmith_device_fault();
  return fault == nullptr ? ACL_SUCCESS : report_fault(fault);
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t /*milliseconds*/) {
  return aclrtSynchronizeDevice();
}

aclError aclrtSynchronizeStream(aclrtStream /*stream*/) {
  return aclrtSynchronizeDevice();
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream /*stream*/, int32_t /*milliseconds*/) {
  return aclrtSynchronizeDevice();
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flags*/) {
  return aclrtCreateEvent(event);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t /*flags*/) {
  return aclrtCreateEvent(event);
}

aclError aclrtQueryEventStatus(aclrtEvent /*event*/, int* is_complete) {
  return answer(is_complete, true);
}

aclError aclmdlRICaptureGetInfo(aclrtStream /*stream*/, int* is_capturing, void** /*graph*/) {
  return answer(is_capturing, false);
}

}  // extern "C"

}  // namespace opsmith::virtual_card
