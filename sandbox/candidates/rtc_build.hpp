#pragma once

#include "sandbox/execution/backend.hpp"

namespace opsmith::sandbox {

inline constexpr const char* kRtcLauncher = "ascend_rtc.py";

/// Gives an RTC candidate opsmith's `ascend_rtc.py`, so that its folder runs on its own. Others stay as they are.
/// Throws a Rejection if the candidate fits no layout.
void add_rtc_launcher(Candidate& candidate, const Installation& installation);

/// Leaves an RTC candidate in `tree`, compiled by a worker on device -1, which is none. That worker needs
/// ASCEND_HOME_PATH, and the ASCEND_NPU_ARCH of the later run. Throws a Rejection with the compiler's words.
void build_rtc(Backend& backend, const Candidate& candidate, const fs::path& tree, const std::stop_token& stop);

}  // namespace opsmith::sandbox
