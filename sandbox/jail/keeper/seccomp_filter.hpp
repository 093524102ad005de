#pragma once

#include <seccomp.h>

#include <cstdint>
#include <vector>

#include "base/fd.hpp"

namespace opsmith::sandbox::keeper {

inline scmp_arg_cmp int_is(unsigned argument, uint32_t value, uint32_t mask = UINT32_MAX) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

struct CallRule {
  const char* call;  ///< Passed over if this architecture lacks it.
  std::vector<scmp_arg_cmp> conditions{};
  int number = __NR_SCMP_ERROR;  ///< For a call that is newer than some versions of libseccomp.
};

/// Gives these calls the `action`, in this process and all that it starts. Returns false, with errno set, if it cannot.
/// With SCMP_ACT_NOTIFY, the calls wait for an answer on `listener`.
bool load_filter(uint32_t action, const std::vector<CallRule>& rules, base::Fd* listener = nullptr);

}  // namespace opsmith::sandbox::keeper
