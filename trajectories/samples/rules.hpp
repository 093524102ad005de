#pragma once

#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

struct Finding {
  std::string rule;
  size_t message = 0;  ///< From 1; 0 if it is about the whole sample.
  std::string text;
  bool is_warning = false;

  /// For example "message 4: R5: it follows another assistant's message".
  std::string describe() const;
};

/// What makes a sample unfit for training: the old checker's R1 to R7, R10 and R11, and the rules on tool calls.
std::vector<Finding> find_faults(const TrainingSample& sample);
/// That checker's warnings, S1 to S3.
std::vector<Finding> find_warnings(const TrainingSample& sample);

/// Whether any message says that the tests passed, or that the work has failed for good. Neither proves anything.
bool claims_success(const TrainingSample& sample);
bool admits_failure(const TrainingSample& sample);

}  // namespace opsmith::trajectories
