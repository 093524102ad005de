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

std::string results_page(const std::vector<Evaluation>& results, const std::vector<Submission>& unjudged) {
  CampaignStatus status{.output = result_line(results), .state = CampaignState::finished, .started_ms = INT64_MAX};
  Json workloads = Json::array();
  const auto name_for = [&](const Submission& submission) {
    const Submission& first = results.empty() ? unjudged.front() : results.front().submission;
    return (submission.level == first.level ? "" : submission.level + "/") + submission.op.name;
  };
  for (const Evaluation& result : results) {
    status.operators.push_back(
        {{.id = static_cast<int>(status.operators.size()),
          .name = name_for(result.submission),
          .result = Result{.verdict = result.verdict, .started_ms = result.started_ms, .ended_ms = result.ended_ms}}});
    workloads.push_back(workloads_json(result));
    status.run.origin = {.agent = "precision rule: " + result.verdict.precision_rule,
                         .backend = result.verdict.backend};
    status.started_ms = std::min(status.started_ms, result.started_ms);
  }
  for (const Submission& submission : unjudged) {
    status.operators.push_back(
        {{.id = static_cast<int>(status.operators.size()), .name = name_for(submission), .due = true}});
    workloads.push_back(nullptr);
  }
  if (!unjudged.empty()) {
    status.output = "So far, " + result_line(results);
    status.state = CampaignState::interrupted;
    status.run.halt = "the same command with --resume judges what is left";
  }
  return report_page(status, nullptr, workloads);
}

}  // namespace opsmith::daemon
