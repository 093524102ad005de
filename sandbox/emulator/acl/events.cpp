// Streams have always finished, so an event is only a time.
#include <chrono>

#include "sandbox/emulator/acl/errors.hpp"

namespace opsmith::emulator {
namespace {

using EventTime = std::chrono::steady_clock::time_point;

aclError check_event(const void* event) {
  return event == nullptr ? fail(ACL_ERROR_INVALID_PARAM, "the event is null") : ACL_SUCCESS;
}

}  // namespace

extern "C" aclError aclrtCreateEvent(aclrtEvent* event) {
  if (event == nullptr) return fail(ACL_ERROR_INVALID_PARAM, "the pointer for the result is null");
  *event = new EventTime;
  return ACL_SUCCESS;
}

extern "C" aclError aclrtDestroyEvent(aclrtEvent event) {
  const aclError error = check_event(event);
  delete static_cast<EventTime*>(event);
  return error;
}

extern "C" aclError aclrtRecordEvent(aclrtEvent event, aclrtStream /*stream*/) {
  if (event != nullptr) *static_cast<EventTime*>(event) = EventTime::clock::now();
  return check_event(event);
}

extern "C" aclError aclrtResetEvent(aclrtEvent event, aclrtStream /*stream*/) {
  return check_event(event);
}

extern "C" aclError aclrtStreamWaitEvent(aclrtStream /*stream*/, aclrtEvent event) {
  return check_event(event);
}

extern "C" aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return check_event(event);
}

extern "C" aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
  if (milliseconds == nullptr || start == nullptr || end == nullptr) {
    return fail(ACL_ERROR_INVALID_PARAM, "an event, or the pointer for the result, is null");
  }
  const auto elapsed = *static_cast<EventTime*>(end) - *static_cast<EventTime*>(start);
  *milliseconds = std::chrono::duration<float, std::milli>(elapsed).count();
  return ACL_SUCCESS;
}

}  // namespace opsmith::emulator
