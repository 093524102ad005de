#pragma once

#include <stop_token>
#include <vector>

#include "daemon/doctor/doctor_report.hpp"
#include "daemon/setup/machine.hpp"

namespace opsmith::daemon {

/// Compares opsmith's CPU version of each of torch_npu's operators with the real one, on one of these cards.
void check_cpu_operators(DoctorReport& report, Machine& machine, const std::vector<int>& devices,
                         const std::stop_token& stop);

}  // namespace opsmith::daemon
