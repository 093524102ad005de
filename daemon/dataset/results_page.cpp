#include "daemon/dataset/result_tables.hpp"
#include "daemon/web/page.hpp"

namespace opsmith::daemon {
namespace {

/// Without the columns that name the operator.
Json workloads_json(const Evaluation& result) {
  const Table table = result_tables({result}).at(1);
  Json rows = Json::array();
  for (const std::vector<Table::Cell>& row : table.rows) {
    Json& cells = rows.emplace_back(Json::array());
    for (auto cell = row.begin() + 2; cell != row.end(); ++cell) {
      const auto* text = std::get_if<std::string>(&*cell);
      const auto* value = std::get_if<double>(&*cell);
      cells.push_back(text != nullptr ? Json(*text) : value != nullptr ? Json(*value) : Json());
    }
  }
  return {{"columns", std::vector(table.columns.begin() + 2, table.columns.end())}, {"rows", std::move(rows)}};
}

}  // namespace

std::string results_page(const std::vector<Evaluation>& results) {
  Json all{{"output", result_line(results)}, {"state", "finished"}, {"operators", Json::array()}};
  int64_t passed = 0;
  int64_t started_ms = INT64_MAX;
  for (const Evaluation& result : results) {
    const Submission& submission = result.submission;
    const bool is_of_the_first_level = submission.level == results.front().submission.level;
    all["operators"].push_back({{"id", all["operators"].size()},
                                {"name", (is_of_the_first_level ? "" : submission.level + "/") + submission.op.name},
                                {"status", name_of(result.verdict.status)},
                                {"seconds", (result.ended_ms - result.started_ms) / 1000},
                                {"ended_ms", result.ended_ms},
                                {"verdict", to_json(result.verdict)},
                                {"workloads", workloads_json(result)}});
    all["backend"] = result.verdict.backend;
    all["agent"] = "precision rule: " + result.verdict.precision_rule;
    passed += result.verdict.passed() ? 1 : 0;
    started_ms = std::min(started_ms, result.started_ms);
  }
  all["started_ms"] = started_ms;
  all["summary"] = {{"total", results.size()}, {"passed", passed}, {"failed", std::ssize(results) - passed}};
  return report_page(all);
}

}  // namespace opsmith::daemon
