#include "daemon/reports/cann_bench_score.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::daemon {
namespace {

constexpr double kPointsForBuilding = 20;
constexpr double kPointsForPassing = 30;
constexpr double kPointsForSpeed = 50;

/// That of the chip, such as 950pr.json for an Ascend950PR_9599; or else the benchmark's default.
fs::path find_baselines(const fs::path& metadata, const std::string& soc) {
  const std::string chip = base::replace_all(base::lower_case(soc), "ascend", "");
  const fs::path own = metadata / (chip.substr(0, chip.find('_')) + ".json");
  std::error_code absent;
  return fs::is_regular_file(own, absent) ? own : metadata / "910b2.json";
}

double microseconds_in(const Json& entry, const char* key) {
  const Json& value = base::member(entry, key);
  return value.is_number() ? value.get<double>() : 0;
}

/// 0.5 at the baseline's time, and 1 at the hardware's bound.
double share_of_speed(const Json& entry, double candidate) {
  const double bound = microseconds_in(entry, "t_hw_us");
  double baseline = microseconds_in(entry, "baseline_perf_us");
  if (baseline <= 0) baseline = std::max(10 * bound, 10.0);
  const double whole = (candidate - bound) + (baseline - bound);
  return bound > 0 && candidate > 0 && whole > 0 ? (baseline - bound) / whole : 0;
}

OrderedJson score_operator(const sandbox::Operator& op, const sandbox::Verdict& verdict,
                           std::map<fs::path, Json>& read) {
  if (!verdict.timing) throw base::Error("it could not be timed");
  const std::vector<sandbox::CaseLine> cases = op.case_lines();
  if (std::ssize(cases) != verdict.cases.total) throw base::Error("its cases have changed since its verdict");
  const fs::path level = op.entry().parent_path();
  const fs::path file = find_baselines(level.parent_path() / "metadata", verdict.soc);
  Json& baselines = read[file];
  if (baselines.is_null())
    baselines = base::parse_json(base::read_text_file(file, sandbox::kMaxOperatorFileBytes), file.native());
  const Json& own = base::member(base::member(baselines, level.filename().c_str()), op.entry().filename().c_str());
  if (!own.is_object()) throw base::Error("{} has no baseline for it", file.native());

  double points = 0;
  for (const sandbox::CaseTiming& timed : verdict.timing->cases) {
    const Json described = base::parse_json(cases.at(timed.number - 1).text, "a case");
    const Json& id = base::member(described, "case_id");
    const Json& entry = base::member(own, (id.is_string() ? id.get<std::string>() : base::dump(id)).c_str());
    points +=
        kPointsForBuilding + kPointsForPassing + kPointsForSpeed * share_of_speed(entry, timed.candidate.median_us);
  }
  return {{"points", points / static_cast<double>(cases.size())},
          {"timed_cases", verdict.timing->cases.size()},
          {"cases", cases.size()},
          {"baselines", file.stem().native()},
          {"timing_method", verdict.timing->method},
          {"precision_rule", verdict.precision_rule},
          {"notes", verdict.notes}};
}

/// An earlier run's operator is sought in the same checkout as this run's.
std::optional<sandbox::Operator> find_cann_bench_operator(const Plan& plan, const OperatorRow& row) {
  const auto is_of_it = [](const sandbox::Operator& op) { return &op.format() == &sandbox::cann_bench_format(); };
  const auto planned = std::ranges::find(plan.operators, row.name, &PlannedOperator::key);
  if (planned != plan.operators.end())
    return is_of_it(*planned) ? std::optional<sandbox::Operator>(*planned) : std::nullopt;
  const auto any = std::ranges::find_if(plan.operators, is_of_it);
  if (any == plan.operators.end()) return std::nullopt;
  const fs::path tasks = any->entry().parent_path().parent_path();
  try {
    return sandbox::cann_bench_format().open(tasks / fmt::format("level{}", row.level) / fs::path(row.name).filename());
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

}  // namespace

CannBenchScore CannBenchScore::of(const Plan& plan, const CampaignStatus& status) {
  CannBenchScore score;
  if (!plan.measures_speed) return score;
  std::map<fs::path, Json> baselines;
  for (const OperatorRow& row : status.operators) {
    const sandbox::Verdict* verdict = row.verdict();
    if (verdict == nullptr || !verdict->passed()) continue;
    const std::optional<sandbox::Operator> op = find_cann_bench_operator(plan, row);
    if (!op) continue;
    OrderedJson entry{{"name", row.name}, {"level", row.level}, {"points", nullptr}};
    try {
      entry.update(score_operator(*op, *verdict, baselines));
      ++score.scored;
      score.points += entry["points"].get<double>();
      score.by_level[row.level] += entry["points"].get<double>();
    } catch (const base::Error& failure) {
      entry["message"] = failure.what();
    }
    score.operators.push_back(std::move(entry));
  }
  return score;
}

OrderedJson CannBenchScore::json() const {
  OrderedJson levels = OrderedJson::object();
  for (const auto& [level, of_level] : by_level) levels[std::to_string(level)] = of_level;
  return {{"points", points}, {"by_level", std::move(levels)}, {"operators", operators}};
}

std::string CannBenchScore::describe() const {
  if (operators.empty()) return "";
  const size_t others = operators.size() - scored;
  return fmt::format("{:.1f}, from {}{}. See {}", points, base::count_of(scored, "operator"),
                     others > 0 ? fmt::format("; {} more passed, but could not be scored", others) : "",
                     kCannBenchScoreFile);
}

}  // namespace opsmith::daemon
