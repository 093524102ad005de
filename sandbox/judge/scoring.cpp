#include "sandbox/judge/scoring.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/judge/compare.hpp"
#include "sandbox/judge/dtypes.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMaxNotes = 5;
/// Enough to read back a count or a few shapes, and too little to compute a result from.
constexpr int64_t kMaxBytesToHost = 256;

CaseScore score_error(const std::string& error) {
  if (base::contains(error, "is not allowed on the npu device") ||
      base::contains(error, "the vendor's operators are not")) {
    return {Status::reward_hack, error};
  }
  if (base::contains(error, kBeyondTheEmulator)) return {Status::unsupported, error};
  if (RE2::PartialMatch(error, R"(\b5070[13]4\b)")) return {Status::timeout, error};  // The chip ended a kernel.
  if (error.starts_with("ImportError") && base::contains(error, "undefined symbol")) {
    return {Status::compile_error, error};
  }
  if (error.starts_with("RtcCompileError")) return {Status::compile_error, error};
  return {Status::runtime_error, error};
}

std::optional<std::string> find_shortcut(const Json& record, const ExpectedCase& expected) {
  if (base::member(record, "on_device") != true) return "every output must be a plain tensor on the npu device";
  const bool has_work = std::any_of(expected.outputs.begin(), expected.outputs.end(),
                                    [](const TensorSpec& output) { return output.elements() > 0; });
  // Only the emulator counts launches.
  if (has_work && base::integer_member(record, "launches", 1) == 0) return "no kernel was launched";
  if (const int64_t bytes = base::integer_member(record, "bytes_to_host"); bytes > kMaxBytesToHost) {
    return fmt::format("{} bytes were copied to the host, where at most {} may be: a kernel must do the work", bytes,
                       kMaxBytesToHost);
  }
  return std::nullopt;
}

CaseScore score_outputs(const ReferenceRun& reference, const WorkerRun& run, size_t index, const Json& record) {
  const ExpectedCase& expected = reference.cases[index];
  const std::vector<TensorSpec> outputs = parse_outputs(record);
  if (outputs.size() != expected.outputs.size()) {
    return {Status::incorrect_shape, fmt::format("{} outputs, expected {}", outputs.size(), expected.outputs.size())};
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorSpec& wanted = expected.outputs[i];
    if (outputs[i].shape != wanted.shape) {
      return {Status::incorrect_shape,
              fmt::format("output {} has shape {}, expected {}", i, outputs[i].shape, wanted.shape)};
    }
    if (outputs[i].dtype != wanted.dtype) {
      return {Status::incorrect_dtype, fmt::format("output {} is {}, expected {}", i, outputs[i].dtype, wanted.dtype)};
    }
  }
  if (const auto shortcut = find_shortcut(record, expected)) return {Status::reward_hack, *shortcut};

  for (size_t i = 0; i < outputs.size(); ++i) {
    const SavedOutput wanted(reference.expected, index, i);
    std::optional<SavedOutput> actual;
    try {
      actual.emplace(run.results, index, i);
    } catch (const base::Error& failure) {
      return {Status::reward_hack, fmt::format("the saved outputs were tampered with: {}", failure.what())};
    }
    if (const auto mismatch = find_mismatch(outputs[i], actual->bytes(), wanted.bytes(), expected.quantises)) {
      return {.status = Status::incorrect_numerical,
              .message = fmt::format("output {}: {}", i, *mismatch),
              .disputable = find_float_type(outputs[i].dtype) != nullptr && !base::contains(*mismatch, "NaN or Inf")};
    }
  }
  return {};
}

}  // namespace

CaseScore score_ending(const WorkerRun& run) {
  const std::string failure = run.failure().value_or("the worker's record of this case is missing");
  if (run.outcome.end == Outcome::End::timed_out) {
    return {Status::timeout, fmt::format("at the limit of {} s, {}", run.time_limit.count(), failure)};
  }
  return read_record(run.results, "summary") ? score_error(failure) : CaseScore{Status::crash, failure};
}

std::vector<CaseScore> score_cases(const ReferenceRun& reference, const WorkerRun& run, const std::stop_token& stop) {
  std::vector<CaseScore> scores;
  std::string run_ended;
  for (size_t index = 0; index < reference.cases.size(); ++index) {
    if (stop.stop_requested()) throw base::Stopped();
    const std::string& skip = reference.cases[index].skip.empty() ? run_ended : reference.cases[index].skip;
    if (!skip.empty()) {
      scores.push_back({.skip = skip});
      continue;
    }
    const std::optional<Json> record = read_record(run.results, std::to_string(index));
    if (!record) {
      scores.push_back(score_ending(run));
      run_ended = fmt::format("the run ended at case {}", index + 1);
      continue;
    }
    CaseScore& score = scores.emplace_back(score_outputs(reference, run, index, *record));
    for (const Json& note : base::array_member(*record, "notes")) {
      if (note.is_string()) score.notes.push_back(base::headline(note.get<std::string>(), 400));
    }
  }
  return scores;
}

bool passes_against_float64(const ReferenceRun& reference, const WorkerRun& run, size_t index, const fs::path& exact) {
  const ExpectedCase& expected = reference.cases[index];
  const std::vector<TensorSpec> exact_outputs =
      parse_outputs(read_record(exact, std::to_string(index)).value_or(Json()));
  if (exact_outputs.size() != expected.outputs.size()) return false;
  for (size_t i = 0; i < expected.outputs.size(); ++i) {
    const SavedOutput actual(run.results, index, i);
    const SavedOutput wanted(reference.expected, index, i);
    if (!find_mismatch(expected.outputs[i], actual.bytes(), wanted.bytes(), expected.quantises)) continue;
    if (exact_outputs[i].dtype != "float64" ||
        !as_accurate_as_reference(expected.outputs[i], actual.bytes(), wanted.bytes(),
                                  SavedOutput(exact, index, i).bytes())) {
      return false;
    }
  }
  return true;
}

void summarise(const ReferenceRun& reference, const std::vector<CaseScore>& scores, Verdict& verdict) {
  verdict.status = Status::passed;
  for (size_t index = 0; index < scores.size(); ++index) {
    const CaseScore& score = scores[index];
    CaseFinding finding{static_cast<int>(index + 1), reference.cases[index].inputs, score.skip};
    if (!score.skip.empty()) {
      verdict.skips.push_back(finding);
    } else if (score.status == Status::passed) {
      ++verdict.cases.passed;
    } else {
      finding.message = base::printable(base::clip(score.message, 4 * base::kKiB));
      // The first failure leads, unless a later one is graver than a wrong value.
      const bool leads = verdict.passed() ||
                         (verdict.status == Status::incorrect_numerical && score.status != Status::incorrect_numerical);
      if (leads) {
        verdict.status = score.status;
        verdict.message = fmt::format("case {} ({}): {}", finding.number, finding.inputs, finding.message);
      }
      verdict.failures.insert(leads ? verdict.failures.begin() : verdict.failures.end(), finding);
      for (const std::string& note : score.notes) {
        const bool is_new = std::find(verdict.notes.begin(), verdict.notes.end(), note) == verdict.notes.end();
        if (is_new && verdict.notes.size() < kMaxNotes) verdict.notes.push_back(note);
      }
    }
  }
  verdict.cases.total = static_cast<int>(scores.size());
  verdict.cases.failed = static_cast<int>(verdict.failures.size());
  verdict.cases.skipped = static_cast<int>(verdict.skips.size());
}

}  // namespace opsmith::sandbox
