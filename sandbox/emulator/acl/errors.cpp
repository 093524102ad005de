#include "sandbox/emulator/acl/errors.hpp"

#include <utility>

namespace opsmith::emulator {
namespace {

thread_local std::string recent_error;

}  // namespace

aclError fail(aclError code, std::string message) {
  recent_error = std::move(message);
  return code;
}

extern "C" const char* aclGetRecentErrMsg() {
  static thread_local std::string taken;
  taken = std::exchange(recent_error, {});
  return taken.c_str();
}

}  // namespace opsmith::emulator
