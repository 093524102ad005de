#pragma once

#include <functional>

#include "sandbox/execution/backend.hpp"

namespace opsmith::sandbox {

/// What some work showed about the card that it ran on.
enum class DeviceSymptom {
  none,
  fault,          ///< The work failed, which the card may have caused.
  never_started,  ///< It failed before any code under test ran.
  out_of_memory,
  hardware,  ///< The runtime reported a lost heartbeat or a memory fault.
};

/// The symptom that an error's text gives.
DeviceSymptom symptom_of_error(const std::string& error);

/// Does `work` under a lease. If it fails and the card turns out to be unhealthy, the card is quarantined and the work
/// is done again on another, as nobody's fault. Work that leaves three cards unhealthy is taken to be the cause. Work
/// whose card is lost is done again too. Throws if it ran out of memory that others were using.
void run_on_device(Backend& backend, const LeaseSource& leases, const std::stop_token& stop,
                   const std::function<DeviceSymptom(int device)>& work);

}  // namespace opsmith::sandbox
