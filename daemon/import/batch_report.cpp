#include "daemon/import/batch_report.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

std::vector<std::string> lines_of_report(const fs::path& file) {
  std::error_code absent;
  const std::string bytes = fs::is_regular_file(file, absent) ? base::read_file(file, 16 * base::kMiB) : "";
  // An agent or a script wrote it, and one bad byte there must not stop an import.
  return base::split(base::printable(base::without_bom(bytes)), '\n');
}

/// Empty unless the line is a table's row.
std::vector<std::string> cells_of(const std::string& line) {
  if (!base::trim(line).starts_with('|')) return {};
  std::vector<std::string> cells = base::split(base::trim(line).substr(1), '|');
  for (std::string& cell : cells) cell = std::string(base::trim(cell));
  return cells;
}

}  // namespace

BatchReport BatchReport::of(const fs::path& output) {
  static const RE2 kBullet(R"(\s*[-*]\s+(benchmark|level)\s*(?::|：)\s*(.*?)\s*)");
  static const RE2 kEscaped(R"(\\([\\|<>\[\]`*&]))");
  BatchReport report;
  for (std::string line : lines_of_report(output / "batch_report.md")) {
    const std::vector<std::string> cells = cells_of(line);
    if (cells.size() >= 3 && cells[1].ends_with(".py")) report.claims[fs::path(cells[1]).stem()] = cells[2];
    RE2::GlobalReplace(&line, kEscaped, R"(\1)");
    if (std::string name, value; RE2::FullMatch(line, kBullet, &name, &value))
      name == "level" ? void(report.level = value) : void(report.benchmark = value);
  }
  if (!report.benchmark.has_filename()) report.benchmark = report.benchmark.parent_path();
  return report;
}

std::string agents_own_claim(const fs::path& operator_folder) {
  constexpr size_t kUsualColumn = 9;
  bool is_in_summary = false;
  size_t column = kUsualColumn;
  for (const std::string& line : lines_of_report(operator_folder / "trace.md")) {
    is_in_summary |= base::contains(line, "汇总表报告");
    const std::vector<std::string> cells = is_in_summary ? cells_of(line) : std::vector<std::string>();
    if (const auto heading = std::ranges::find(cells, "最终状态"); heading != cells.end()) {
      column = heading - cells.begin();
    } else if (cells.size() > column && cells[column].find_first_not_of("-: ") != std::string::npos) {
      return cells[column];
    }
  }
  return "";
}

}  // namespace opsmith::daemon
