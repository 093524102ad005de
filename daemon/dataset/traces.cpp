#include "daemon/dataset/traces.hpp"

#include <fmt/chrono.h>

#include "base/error.hpp"
#include "base/geometric_mean.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::CaseScore;
using sandbox::Status;

constexpr size_t kMaxBytes = base::kGiB;
constexpr const char* kFingerprint = "opsmith_fingerprint";

/// The format has no status for the others, and no evaluation is how it says that there is no result.
bool has_evaluation(const CaseScore& score) {
  if (score.skipped) return score.status == Status::invalid_reference;
  return score.status != Status::unsupported && score.status != Status::infra_error &&
         score.status != Status::no_candidate;
}

// A pass must have one. Zeros are the format's defaults, and stand for "not measured".
OrderedJson performance_of(const WorkloadTrace& trace) {
  const sandbox::CaseTiming timing = trace.score.timing.value_or(sandbox::CaseTiming());
  std::vector<double> durations = timing.candidate.samples_us;
  for (double& duration : durations) duration /= 1000;
  return {{"latency_ms", timing.candidate.median_us / 1000},
          {"reference_latency_ms", timing.reference.median_us / 1000},
          {"speedup_factor", speedup_of(trace).value_or(0)},
          {"durations", durations}};
}

std::string line_for(const WorkloadTrace& trace, TraceEnvironment environment) {
  const CaseScore& score = trace.score;
  const sandbox::Errors& errors = score.errors;
  const OrderedJson correctness{{"max_relative_error", std::min(errors.relative, 1e308)},
                                {"max_absolute_error", errors.absolute},
                                {"has_nan", errors.has_nan},
                                {"has_inf", errors.has_inf && !errors.has_nan},
                                {"extra", nullptr}};
  environment.libs[kFingerprint] = trace.fingerprint;
  const OrderedJson evaluation{
      {"status", name_of(score.status)},
      {"environment", {{"hardware", environment.hardware}, {"libs", environment.libs}}},
      {"timestamp", fmt::format("{:%Y-%m-%dT%H:%M:%S}+00:00", fmt::gmtime(std::time(nullptr)))},
      {"log", score.message},
      {"correctness", score.passed() || score.status == Status::incorrect_numerical ? correctness : OrderedJson()},
      {"performance", score.passed() ? performance_of(trace) : OrderedJson()}};
  return fmt::format(R"({{"definition":{},"workload":{},"solution":{},"evaluation":{}}})",
                     base::dump(Json(trace.definition)), trace.workload, base::dump(Json(trace.solution)),
                     has_evaluation(score) ? base::dump(evaluation) : "null");
}

double number_member(const Json& object, const char* key) {
  return base::member(object, key).is_number() ? object[key].get<double>() : 0;
}

/// Whether the line is another tool's, or is ours and about the same inputs.
bool still_holds(const Json& line, const WorkloadTrace& trace) {
  const Json& libs = base::member(base::member(base::member(line, "evaluation"), "environment"), "libs");
  return !libs.contains(kFingerprint) || libs[kFingerprint] == trace.fingerprint;
}

fs::path unused_name_beside(const fs::path& path) {
  for (int number = 1;; ++number) {
    fs::path name = fmt::format("{}.{}", path.native(), number);
    if (!fs::exists(fs::symlink_status(name))) return name;
  }
}

}  // namespace

std::optional<double> speedup_of(const WorkloadTrace& trace) {
  const auto& timing = trace.score.timing;
  return timing && trace.score.passed() ? std::optional(timing->reference.median_us / timing->candidate.median_us)
                                        : std::nullopt;
}

std::optional<double> mean_speedup(const std::vector<WorkloadTrace>& traces) {
  std::vector<double> speedups;
  for (const WorkloadTrace& trace : traces) {
    if (const auto speedup = speedup_of(trace)) speedups.push_back(*speedup);
  }
  return speedups.empty() ? std::nullopt : std::optional(base::geometric_mean(speedups));
}

TraceFile::TraceFile(fs::path path, bool resume) : path_(std::move(path)) {
  if (fs::exists(path_) && !fs::is_regular_file(path_))
    throw base::Error("-o {} is not a regular file; name one", path_.native());
  lock_ = base::FileLock::try_acquire(path_.parent_path() / ('.' + path_.filename().native() + ".lock"));
  if (!lock_)
    throw base::Error("{} is in use by another opsmith; wait for it, or give -o another file", path_.native());
  if (!fs::exists(path_) || fs::is_empty(path_)) {
    base::write_atomically(path_, "");
  } else if (resume) {
    read();
  } else {
    const fs::path aside = unused_name_beside(path_);
    fs::rename(path_, aside);
    warnings_.push_back(
        fmt::format("the earlier traces are now in {}; --resume would have gone on from them", aside.native()));
  }
}

void TraceFile::read() {
  std::map<Key, int> uses;
  size_t number = 0;
  // As bytes, since a crash may have cut the last line inside a character.
  const std::string bytes = base::replace_all(base::read_file(path_, kMaxBytes), "\r\n", "\n");
  for (const std::string& text : base::split(base::without_bom(bytes), '\n')) {
    ++number;
    if (base::trim(text).empty()) continue;
    const Json line = base::parse_python_json(text);
    Key key{base::text_member(line, "definition"), base::text_member(line, "solution"),
            base::text_member(base::member(line, "workload"), "uuid"), 0};
    if (std::get<0>(key).empty()) {
      const fs::path aside = path_.native() + ".unreadable";
      base::append_file(aside, text + '\n');
      warnings_.push_back(
          fmt::format("{}:{} is not a trace, and is moved to {}", path_.native(), number, aside.native()));
      continue;
    }
    std::get<3>(key) = uses[key]++;
    line_of_[key] = lines_.size();
    lines_.push_back(text);
  }
}

bool TraceFile::has(const WorkloadTrace& trace) const {
  const std::scoped_lock lock(mutex_);
  const auto found = line_of_.find({trace.definition, trace.solution, trace.uuid, trace.same_uuid_before});
  return found != line_of_.end() && still_holds(base::parse_python_json(lines_[found->second]), trace);
}

bool TraceFile::recall(WorkloadTrace& trace) const {
  if (!has(trace)) return false;
  const std::scoped_lock lock(mutex_);
  const Json line = base::parse_python_json(
      lines_[line_of_.at({trace.definition, trace.solution, trace.uuid, trace.same_uuid_before})]);
  const Json& evaluation = base::member(line, "evaluation");
  const std::optional<Status> status = sandbox::parse_status(base::text_member(evaluation, "status"));
  if (!status) return false;
  const Json& correctness = base::member(evaluation, "correctness");
  const Json& performance = base::member(evaluation, "performance");
  trace.score = {*status,
                 base::printable(base::text_member(evaluation, "log")),
                 *status == Status::invalid_reference,
                 {number_member(correctness, "max_absolute_error"), number_member(correctness, "max_relative_error"),
                  base::member(correctness, "has_nan") == true, base::member(correctness, "has_inf") == true}};
  const sandbox::CaseTiming timing{0,
                                   {1000 * number_member(performance, "reference_latency_ms")},
                                   {1000 * number_member(performance, "latency_ms")}};
  if (timing.reference.median_us > 0 && timing.candidate.median_us > 0) trace.score.timing = timing;
  return true;
}

void TraceFile::add(const std::vector<WorkloadTrace>& traces, const TraceEnvironment& environment) {
  const std::scoped_lock lock(mutex_);
  if (traces.empty()) return;
  // Results for what the operator or solution used to be must not stand beside these.
  std::erase_if(line_of_, [&](const auto& entry) {
    const bool is_stale = std::get<0>(entry.first) == traces[0].definition &&
                          std::get<1>(entry.first) == traces[0].solution &&
                          !still_holds(base::parse_python_json(lines_[entry.second]), traces[0]);
    if (is_stale) lines_[entry.second].clear();
    return is_stale;
  });
  for (const WorkloadTrace& trace : traces) {
    const auto [entry, is_new] =
        line_of_.emplace(Key{trace.definition, trace.solution, trace.uuid, trace.same_uuid_before}, lines_.size());
    (is_new ? lines_.emplace_back() : lines_[entry->second]) = line_for(trace, environment);
  }
  std::string text;
  for (const std::string& line : lines_) text += line.empty() ? "" : line + '\n';
  base::write_atomically(path_, text);
}

}  // namespace opsmith::daemon
