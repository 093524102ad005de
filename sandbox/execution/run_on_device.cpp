#include "sandbox/execution/run_on_device.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

void run_on_healthy_device(Backend& backend, const LeaseSource& leases, const std::stop_token& stop,
                           const std::function<DeviceSymptom(int)>& work) {
  constexpr int kMostDevicesBroken = 3;
  constexpr int kMostFailedStarts = 3;
  for (int devices_broken = 0, failed_starts = 0; devices_broken < kMostDevicesBroken;) {
    const std::shared_ptr<Lease> lease = leases(stop);
    const base::LogScope scope(lease->device());
    lease->reserve(backend, stop);
    const DeviceSymptom symptom = work(lease->device());
    if (symptom == DeviceSymptom::none || !backend.has_real_cards()) return;
    const std::optional<std::string> health_problem = symptom == DeviceSymptom::hardware
                                                          ? "the runtime reported a lost heartbeat or a memory fault"
                                                          : backend.check_device_health(lease->device(), stop);
    if (health_problem) {
      base::log(base::LogLevel::warn, "the card is unhealthy, and is quarantined: {}", *health_problem);
      lease->quarantine(*health_problem);
      if (symptom != DeviceSymptom::never_started) ++devices_broken;
      continue;
    }
    // The driver refuses a card for a moment while it clears up after the last user.
    if (symptom == DeviceSymptom::never_started) ++failed_starts;
    if (symptom == DeviceSymptom::never_started && failed_starts < kMostFailedStarts) continue;
    if (symptom != DeviceSymptom::out_of_memory) return;
    const std::vector<std::string> foreign_processes = backend.find_foreign_processes(lease->device(), stop);
    if (foreign_processes.empty()) return;
    throw base::Error("NPU {} ran out of memory while in use by {}", lease->device(),
                      base::join(foreign_processes, ", "));
  }
}

}  // namespace

DeviceSymptom symptom_of_error(const std::string& error) {
  static const RE2 kHardwareCode(R"((?i)(?:error ?code|retcode)\D{0,10}(?:507010|50705[345])\b)");
  if (RE2::PartialMatch(error, kHardwareCode)) return DeviceSymptom::hardware;
  return RE2::PartialMatch(error, R"(NPU out of memory|\b207001\b)") ? DeviceSymptom::out_of_memory
                                                                     : DeviceSymptom::fault;
}

void run_on_device(Backend& backend, const LeaseSource& leases, const std::stop_token& stop,
                   const std::function<DeviceSymptom(int)>& work) {
  for (int losses = 1;; ++losses) {
    try {
      return run_on_healthy_device(backend, leases, stop, work);
    } catch (const DeviceLost& loss) {
      base::log(base::LogLevel::warn, "the device was lost during a run, which does not count: {}", loss.what());
      if (losses == DeviceLost::kMostInARow)
        throw base::Error("{} workers in a row were lost during this run; the last was {}", losses, loss.what());
    }
  }
}

}  // namespace opsmith::sandbox
