#pragma once

#include <stop_token>

#include "daemon/doctor/doctor_report.hpp"
#include "daemon/setup/machine.hpp"

namespace opsmith::daemon {

/// What npu-smi says of each card.
void check_cards(DoctorReport& report);

/// Judges known-good candidates on one device, in each layout. `with_fault` adds one that faults and one that hangs.
void check_device(DoctorReport& report, Machine& machine, int device, bool with_fault, const std::stop_token& stop);

}  // namespace opsmith::daemon
