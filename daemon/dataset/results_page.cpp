#include <fmt/core.h>

#include "base/text.hpp"
#include "daemon/dataset/result_tables.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::string_view kPage = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Results · opsmith</title>
<style>
  :root { color-scheme: light dark; --good: #1a7f37; --bad: #cf222e; --dim: #656d76; }
  @media (prefers-color-scheme: dark) { :root { --good: #3fb950; --bad: #ff7b72; --dim: #9198a1; } }
  body { font: 15px/1.45 system-ui, sans-serif; max-width: 90rem; margin: 0 auto; padding: 1rem; }
  h1 { font-size: 1.4rem; } h2 { font-size: 1.05rem; margin: 1.6rem 0 .3rem; }
  summary { cursor: pointer; padding: .25rem 0; } div { overflow-x: auto; }
  table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
  th, td { text-align: left; vertical-align: top; padding: .35rem .7rem .35rem 0; border-bottom: 1px solid #8884; }
  td:last-child { white-space: pre-wrap; overflow-wrap: anywhere; min-width: 18rem; font-size: .87em; }
  th { font-weight: 500; } th, .dim { color: var(--dim); } .good { color: var(--good); } .bad { color: var(--bad); }
</style>
<h1>{{result}}</h1>
<p class="dim">{{conditions}}</p>
<h2>Operators</h2>
{{operators}}
<h2>Workloads</h2>
{{workloads}}
</html>
)";

std::string status_mark(const std::string& status) {
  const char* kind = status == "PASSED" ? "good" : status == "SKIPPED" || status == "UNSUPPORTED" ? "dim" : "bad";
  return fmt::format("<span class=\"{}\">{}</span>", kind, base::html_text(status));
}

std::string table_of(const Table& table, size_t first_column) {
  std::string html = "<div><table><tr>";
  for (size_t i = first_column; i < table.columns.size(); ++i) html += "<th>" + table.columns[i];
  for (const std::vector<Table::Cell>& row : table.rows) {
    html += "\n<tr>";
    for (size_t i = first_column; i < row.size(); ++i) {
      html += "<td>";
      if (const auto* value = std::get_if<double>(&row[i])) html += fmt::format("{:.5g}", *value);
      if (const auto* text = std::get_if<std::string>(&row[i]))
        html += table.columns[i] == "Status" ? status_mark(*text) : base::html_text(*text);
      html += "</td>";
    }
  }
  return html + "</table></div>\n";
}

}  // namespace

std::string results_page(const std::vector<Evaluation>& results) {
  std::string workloads;
  std::string conditions;
  for (const Evaluation& result : results) {
    const sandbox::Verdict& verdict = result.verdict;
    workloads += fmt::format("<details{}><summary>{}: {}</summary>{}</details>\n", results.size() == 1 ? " open" : "",
                             base::html_text(result.submission.op.name), status_mark(name_of(verdict.status)),
                             table_of(result_tables({result}).at(1), 2));
    conditions = fmt::format(
        "Precision rule: {}.{}", verdict.precision_rule,
        verdict.backend == "emulator" ? " Run on the CPU emulator, not on a card, so no speed was measured." : "");
  }
  return base::fill_template(kPage, {{"result", base::html_text(result_line(results))},
                                     {"conditions", conditions},
                                     {"operators", table_of(result_tables(results).at(0), 0)},
                                     {"workloads", workloads}});
}

}  // namespace opsmith::daemon
