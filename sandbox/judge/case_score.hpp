#pragma once

#include <optional>
#include <string>

#include "sandbox/compare/precision.hpp"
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
  bool by_float64 = false;  ///< Whether one did.
  bool refused = false;     ///< Skipped because the host raised a clear error at a derived shape.

  bool passed() const { return status == Status::passed && !skipped; }
  bool failed() const { return status != Status::passed && !skipped; }
};

/// The first failure stands, unless a later one is graver than a wrong value.
inline bool outranks(Status later, Status earlier) {
  return later != Status::passed && later != earlier &&
         (earlier == Status::passed || earlier == Status::incorrect_numerical || later == Status::reward_hack);
}

}  // namespace opsmith::sandbox
