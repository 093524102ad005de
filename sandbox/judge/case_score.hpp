#pragma once

#include <optional>
#include <string>

#include "sandbox/judge/precision.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

/// How one case, or one call of it, went.
struct CaseScore {
  Status status = Status::passed;
  std::string message;
  /// Whether the case was left unjudged. The message then says why, and the status whose doing that is.
  bool skipped = false;
  Errors errors;
  bool disputable = false;  ///< Whether a float64 reference might yet show it to be right.
  std::optional<CaseTiming> timing;

  bool passed() const { return status == Status::passed && !skipped; }
  bool failed() const { return status != Status::passed && !skipped; }
};

}  // namespace opsmith::sandbox
