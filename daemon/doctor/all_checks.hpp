#pragma once

#include "daemon/doctor/doctor_report.hpp"
#include "daemon/setup/agent_options.hpp"
#include "daemon/setup/judge_options.hpp"

namespace opsmith::daemon {

/// Python, toolkit, provider, sandbox and agent, and then each device. `with_fault` is as for `check_device`.
void run_all_checks(DoctorReport& report, const JudgeOptions& judging, const AgentOptions& agent,
                    const std::vector<int>& devices, bool with_fault, const std::stop_token& stop);

}  // namespace opsmith::daemon
