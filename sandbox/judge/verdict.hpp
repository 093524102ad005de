#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith::sandbox {

enum class Status {
  passed,
  compile_error,
  runtime_error,
  crash,
  timeout,
  incorrect_shape,
  incorrect_dtype,
  incorrect_numerical,
  reward_hack,
  invalid_reference,
  no_candidate,
  unsupported,
  infra_error,
};

/// "PASSED", "COMPILE_ERROR", ...
std::string name_of(Status status);

struct CaseCounts {
  int total = 0;
  int passed = 0;
  int failed = 0;
  int skipped = 0;
};

/// A case that did not pass.
struct CaseFinding {
  int number = 0;  ///< From 1, in the operator's order.
  std::string inputs;
  std::string message;
};

struct Verdict {
  Status status = Status::infra_error;
  std::string backend;
  std::string sandbox;
  std::string precision_rule = "standard";
  std::string message;
  CaseCounts cases;
  std::optional<double> speedup;
  std::vector<CaseFinding> failures;
  std::vector<CaseFinding> skips;
  std::vector<std::string> notes;

  bool passed() const { return status == Status::passed; }
  /// Whether the judge could not say if the candidate is right.
  bool undecided() const;
  /// Whether the candidate got as far as `other`'s did.
  bool at_least_as_good_as(const Verdict& other) const;
};

nlohmann::ordered_json to_json(const Verdict& verdict);
Verdict parse_verdict(std::string_view json);

/// The verdict as a person or an agent reads it, in a few KiB at most.
std::string feedback(const Verdict& verdict);

/// The most telling line of the message.
std::string gist(const Verdict& verdict);

/// Thrown inside the judge by a step that settles the verdict.
class Rejection : public std::runtime_error {
 public:
  Rejection(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace opsmith::sandbox
