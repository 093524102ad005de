#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/speed/estimate.hpp"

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

/// How the emulator says that it lacks something which the chip has.
inline constexpr std::string_view kBeyondTheEmulator = "not in the emulator";

/// Among the notes of a wrong result.
inline constexpr std::string_view kIdleKernelsNote =
    "no kernel computed any of the output: it is unwritten, or a copy of an input";

/// "PASSED", "COMPILE_ERROR", ...
std::string name_of(Status status);
std::optional<Status> parse_status(std::string_view name);

/// What a pass means.
enum class Checks {
  benchmark,  ///< Right on the operator's own cases.
  thorough,   ///< Also right on cases derived from those, and free of hazards.
};

inline constexpr auto kChecksNames = std::to_array<std::string_view>({"benchmark", "thorough"});

std::string name_of(Checks checks);

/// Of the operator's own cases.
struct CaseCounts {
  int total = 0;
  int passed = 0;
  int failed = 0;
  int skipped = 0;
  int by_float64 = 0;  ///< Those of `passed` that only the float64 rule let through.
};

struct DerivedCounts {
  int total = 0;
  int passed = 0;
  int failed = 0;
  int refused = 0;  ///< The host raised a clear error at the shape.
};

/// A case that did not pass.
struct CaseFinding {
  int number = 0;  ///< From 1, in the operator's order. Derived cases follow its own.
  std::string inputs;
  std::string message;
};

struct Latency {
  double median_us = 0;
  double spread = 0;               ///< The interquartile range, as a share of the median.
  std::vector<double> samples_us;  ///< Not stored.
};

struct CaseTiming {
  int number = 0;
  Latency reference;
  Latency candidate;
  int cores = 0;  ///< Of the candidate, like the ratios, where the profiler gave them.
  PipeRatios ratios;
};

struct Timing {
  std::string method;  ///< "profiler" or "events".
  std::vector<CaseTiming> cases;
};

/// What a campaign made of a failure.
struct Diagnosis {
  struct Case {
    std::string id, cause, fix;
  };

  std::string phase;
  std::string skill;
  bool sufficient = true;
  std::vector<Case> cases;
  std::string feedback;  ///< All that the agent is told.
};

struct Verdict {
  Status status = Status::infra_error;
  std::string backend;
  std::string sandbox;
  std::string precision_rule = "standard";
  Checks checks = Checks::benchmark;
  std::string soc;  ///< Empty in a verdict that was stored without one.
  std::string language = "ascendc";
  std::string message;
  CaseCounts cases;
  DerivedCounts derived_cases;
  bool fails_only_thorough_checks = false;
  std::optional<double> speedup;  ///< The geometric mean over the cases.
  std::optional<Timing> timing;
  std::optional<Estimate> estimate;  ///< Of a pass on the emulator.
  std::vector<CaseFinding> failures;
  std::vector<CaseFinding> skips;
  std::vector<CaseFinding> weak_cases;  ///< Those that a constant output would pass.
  std::vector<CaseFinding> refusals;    ///< Of derived cases.
  std::vector<std::string> hazards;     ///< What was right here, and may not be on a card.
  std::vector<std::string> notes;
  std::vector<CaseFinding> printed;  ///< By the candidate, if that was asked for.
  std::optional<Diagnosis> diagnosis;

  bool passed() const { return status == Status::passed; }
  bool passes_benchmark_checks() const { return passed() || fails_only_thorough_checks; }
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
