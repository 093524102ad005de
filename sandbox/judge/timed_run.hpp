#pragma once

#include <optional>
#include <vector>

#include "sandbox/judge/timing.hpp"
#include "sandbox/judge/worker_connection.hpp"

namespace opsmith::sandbox {

/// What came of timing one side on a card.
struct TimedRun {
  Samples samples;
  std::vector<Call> calls;  ///< Those timed calls whose outputs were new.
  std::map<size_t, std::vector<std::vector<std::string>>>
      kernels;  ///< By position, then by call; if there is a profile.
  bool on_the_virtual_card = false;
  std::optional<WorkerEnded> ending;
  size_t ended_at = 0;
  std::unique_ptr<WorkerConnection> connection;

  DeviceSymptom symptom() const { return ending ? ending->symptom : DeviceSymptom::none; }
};

/// Times the cases at `positions`: with the candidate if there is a `build`, else with the reference.
TimedRun time_cases(std::unique_ptr<WorkerConnection> connection, const Build* build, const ReferenceRun& reference,
                    const std::vector<size_t>& positions);

}  // namespace opsmith::sandbox
