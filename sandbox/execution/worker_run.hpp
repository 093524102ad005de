#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "sandbox/execution/run_on_device.hpp"

namespace opsmith::sandbox {

/// What the reference's worker left behind.
struct WorkerRun {
  fs::path results;
  Outcome outcome;
  /// Whether it opened its device and went on to the code under test.
  bool started = false;

  WorkerRun(fs::path results, Outcome outcome);

  /// The error that ended it early, or how its process ended; nothing if it ran to its end.
  std::optional<std::string> failure() const;
  DeviceSymptom symptom() const;
};

/// Throws if the disk is so full that a failure to write is likelier its fault than a worker's.
void require_free_disk(const fs::path& folder);

/// `<folder>/<name>.json`, if a worker wrote a sound one.
std::optional<Json> read_record(const fs::path& folder, const std::string& name);

}  // namespace opsmith::sandbox
