#pragma once

#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

inline constexpr int kExitDone = 0;
inline constexpr int kExitBadInput = 1;
inline constexpr int kExitFailed = 2;
inline constexpr int kExitUndecided = 3;

inline int exit_code_for_signal(int signal) {
  return 128 + signal;
}

inline int exit_code_for(const sandbox::Verdict& verdict) {
  return verdict.passed() ? kExitDone : verdict.undecided() ? kExitUndecided : kExitFailed;
}

}  // namespace opsmith::daemon
