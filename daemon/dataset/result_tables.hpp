#pragma once

#include <string>
#include <variant>
#include <vector>

#include "daemon/dataset/submission.hpp"

namespace opsmith::daemon {

struct Table {
  using Cell = std::variant<std::monostate, std::string, double>;

  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};

/// A row for each operator, and then a row for each workload.
std::vector<Table> result_tables(const std::vector<Evaluation>& results);

/// For example "3 of 4 operators passed (backend: emulator), and 148 of 150 workloads".
std::string result_line(const std::vector<Evaluation>& results);

/// A sheet for each table. Text stays text, and never becomes a formula.
void write_spreadsheet(const fs::path& path, const std::vector<Table>& tables);

/// One page that needs no other file. An interruption has left `unjudged`.
std::string results_page(const std::vector<Evaluation>& results, const std::vector<Submission>& unjudged);

}  // namespace opsmith::daemon
