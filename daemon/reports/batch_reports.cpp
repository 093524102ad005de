#include "daemon/reports/batch_reports.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/geometric_mean.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/reports/estimates.hpp"
#include "daemon/reports/pass_rates.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Status;

/// Keeps a name from being read as a table's cell border, a link or HTML.
std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char letter : base::printable(text)) {
    if (std::string_view("\\|<>[]`*&").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\n' ? ' ' : letter;
  }
  return escaped;
}

std::string table_row(const std::vector<std::string>& cells) {
  return "| " + base::join(cells, " | ") + " |\n";
}

std::vector<const OperatorRow*> finished_rows(const CampaignStatus& status) {
  std::vector<const OperatorRow*> rows;
  for (const OperatorRow& row : status.operators) {
    if (row.has_verdict()) rows.push_back(&row);
  }
  return rows;
}

std::string origin_bullets(const CampaignStatus& status) {
  const Origin& origin = status.run.origin;
  const Totals totals = status.totals();
  return fmt::format("- backend: {}\n- agent: {}\n{}- checks: {}\n{}", origin.backend, origin.agent,
                     origin.model.empty() ? "" : "- model: " + markdown_text(origin.model) + "\n",
                     describe_checks(status.run.checks, totals),
                     totals.passed_from_given > 0 ? "- given: " + describe_given_kernels(totals) + '\n' : "");
}

/// No table, since scripts take each of this file's rows for a measurement.
std::string estimate_bullets(const CampaignStatus& status) {
  std::string text;
  for (const OperatorRow* row : finished_rows(status)) {
    if (const std::string figures = estimate_and_floor_text(row->verdict()); !figures.empty())
      text += fmt::format("  - {}: {}\n", markdown_text(row->name), figures);
  }
  return text.empty() ? "" : "- estimates: " + EstimateSummary::of(status.operators).describe() + '\n' + text;
}

std::string compiled_cell(const sandbox::Verdict& verdict) {
  if (verdict.status == Status::compile_error) return "❌";
  return verdict.cases.passed + verdict.cases.failed > 0 ? "✅" : "-";
}

/// In milliseconds. A geometric mean, so that the ratio of the two cells is the speed-up.
std::string latency_cell(const sandbox::Verdict& verdict, sandbox::Latency sandbox::CaseTiming::* side) {
  if (!verdict.timing) return "-";
  const auto median = [&](const sandbox::CaseTiming& row) { return (row.*side).median_us; };
  return fmt::format("{:.4f}", base::geometric_mean(verdict.timing->cases, median) / 1000);
}

}  // namespace

std::string batch_report(const Plan& plan, const CampaignStatus& status) {
  std::set<int> levels;
  for (const OperatorRow& row : status.operators) levels.insert(row.level);
  const bool is_triton = plan.criteria.language == "triton";
  const char* mode = plan.parallel ? "多 NPU 并行" : plan.jobs == 1 ? "单 NPU 串行" : "单 NPU 共享";
  std::string text =
      fmt::format("# 批量执行报告\n\n- benchmark: {}\n- level: {}\n- {}: {}\n- 执行模式: {}{}\n- 开始时间: {}\n{}\n",
                  markdown_text(plan.benchmark.native()), fmt::join(levels, ","), plan.parallel ? "npu-list" : "npu",
                  plan.cluster ? "slurm" : fmt::to_string(fmt::join(plan.devices, ",")), mode,
                  plan.parallel ? "（NPU 间并行，NPU 内串行）" : "", base::local_time(status.started_ms),
                  (is_triton ? "- arch: " + base::lower_case(plan.criteria.soc) + '\n' : "") + origin_bullets(status));
  text += "| 算子ID | 文件 | 状态 | 耗时(s) |\n|--------|------|------|---------|\n";
  std::vector<const OperatorRow*> rows = finished_rows(status);
  std::stable_sort(rows.begin(), rows.end(),
                   [](const auto* a, const auto* b) { return a->result->ended_ms < b->result->ended_ms; });
  for (const OperatorRow* row : rows) {
    text += table_row({std::to_string(row->id), markdown_text(row->name + ".py"),
                       row->result->verdict.passed() ? "✅ 成功" : "❌ 失败", std::to_string(row->seconds())});
  }
  if (status.ended_ms == 0) return text;

  const Totals totals = status.totals();
  text += fmt::format("\n## 汇总\n\n- 总数: {}\n- 成功: {}\n- 失败: {}\n", totals.total, totals.passed, totals.failed);
  if (const int left = totals.total - totals.passed - totals.failed; left > 0)
    text += fmt::format("- 未完成: {}\n", left);
  text += fmt::format("- 结束时间: {}\n", base::local_time(status.ended_ms));
  if (plan.parallel) {
    text += fmt::format("- 执行模式: {}\n- NPU 日志: npu_{}.log\n", mode,
                        plan.cluster ? "*" : fmt::to_string(fmt::join(plan.devices, ".log, npu_")));
  }
  return text;
}

std::string final_batch_report(const Plan& plan, const CampaignStatus& status) {
  std::string text = "## 📊 算子批量测试汇总报告\n\n";
  text += table_row({"Level", "Problem ID", "算子名称", "算子类型", "编译通过", "精度正确", "PyTorch 参考延迟",
                     plan.criteria.language == "triton" ? "生成Triton代码延迟" : "生成AscendC代码延迟", "加速比",
                     "最终状态", "精度正确", "性能0.6x pytorch", "性能0.8x pytorch"});
  text += table_row(std::vector<std::string>(13, "---"));
  for (const OperatorRow* row : finished_rows(status)) {
    const sandbox::Verdict& verdict = row->result->verdict;
    const bool passed = verdict.passed();
    const auto reaches = [&](double target) {
      return !verdict.speedup ? "-" : *verdict.speedup >= target ? "是" : "否";
    };
    text +=
        table_row({std::to_string(row->level), std::to_string(row->id),
                   markdown_text(sandbox::Operator{.name = row->own_name()}.bare_name()), "-", compiled_cell(verdict),
                   passed ? "✅" : "❌", latency_cell(verdict, &sandbox::CaseTiming::reference),
                   latency_cell(verdict, &sandbox::CaseTiming::candidate),
                   verdict.speedup ? fmt::format("{:.2f}", *verdict.speedup) : "-",
                   passed ? "成功" : "失败 (" + row->status() + ")", passed ? "是" : "否", reaches(0.6), reaches(0.8)});
  }
  text += '\n' + origin_bullets(status);
  if (const std::string rates = PassRates::of(status.operators).describe(status.run.checks); !rates.empty())
    text += "- " + rates + '\n';
  if (status.totals().spend.usage.total() > 0) text += "- spent: " + describe(status.totals().spend) + '\n';
  return text + estimate_bullets(status);
}

}  // namespace opsmith::daemon
