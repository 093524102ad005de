#include <xlsxwriter.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/dataset/result_tables.hpp"

namespace opsmith::daemon {
namespace {

constexpr size_t kMaxCellBytes = 30'000;

void write_sheet(lxw_worksheet* sheet, const Table& table, lxw_format* heading) {
  const auto last_column = static_cast<lxw_col_t>(table.columns.size() - 1);
  for (lxw_col_t column = 0; column <= last_column; ++column) {
    size_t width = table.columns[column].size() + 3;
    worksheet_write_string(sheet, 0, column, table.columns[column].c_str(), heading);
    for (size_t i = 0; i < table.rows.size(); ++i) {
      const Table::Cell& cell = table.rows[i].at(column);
      const auto row = static_cast<lxw_row_t>(i + 1);
      if (const auto* text = std::get_if<std::string>(&cell)) {
        worksheet_write_string(sheet, row, column, base::printable(base::clip(*text, kMaxCellBytes)).c_str(), nullptr);
        width = std::max(width, text->size() + 2);
      } else if (const auto* value = std::get_if<double>(&cell); value != nullptr && std::isfinite(*value)) {
        worksheet_write_number(sheet, row, column, *value, nullptr);
      }
    }
    worksheet_set_column(sheet, column, column, static_cast<double>(std::min<size_t>(width, 80)), nullptr);
  }
  worksheet_freeze_panes(sheet, 1, 0);
  worksheet_autofilter(sheet, 0, 0, static_cast<lxw_row_t>(table.rows.size()), last_column);
}

}  // namespace

void write_spreadsheet(const fs::path& path, const std::vector<Table>& tables) {
  const base::ScratchDir scratch(path.parent_path(), ".spreadsheet-");
  const fs::path partial = scratch.path() / path.filename();
  std::string folder = scratch.path();
  lxw_workbook_options options{.tmpdir = folder.data()};
  lxw_workbook* book = workbook_new_opt(partial.c_str(), &options);
  if (book == nullptr) throw base::Error("cannot write {}", path.native());
  lxw_format* heading = workbook_add_format(book);
  format_set_bold(heading);
  for (const Table& table : tables) write_sheet(workbook_add_worksheet(book, table.title.c_str()), table, heading);
  if (const lxw_error error = workbook_close(book))
    throw base::Error("cannot write {}: {}", path.native(), lxw_strerror(error));
  base::write_atomically(path, base::read_file(partial));
}

}  // namespace opsmith::daemon
