#include "sandbox/operators/operator.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "sandbox/operators/case_file.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::sandbox {
namespace {

/// What stands before the name proper.
const RE2& numbering() {
  static const RE2 kNumbering(R"(^(?:[A-Za-z][A-Za-z0-9]*_level\d+_)?(\d+)_)", RE2::Latin1);
  return kNumbering;
}

}  // namespace

// A definition's file may have any name, so that format stays last.
std::vector<const OperatorFormat*> operator_formats() {
  return {&cann_bench_format(), &flat_format(), &category_format(), &python_format(), &definition_format()};
}

std::optional<Level> OperatorFormat::level_of(const fs::path& entry) const {
  return level_named(entry.parent_path().filename());
}

std::vector<CaseLine> OperatorFormat::case_lines(const Operator& op) const {
  return has_workloads() || fs::exists(op.case_file) ? read_case_file(op) : std::vector<CaseLine>();
}

std::string OperatorFormat::cases_as_text(const Operator& op, const std::vector<CaseLine>& lines) const {
  return case_file_text(op, lines);
}

std::optional<Level> level_named(const std::string& name) {
  static const RE2 kLevelName(R"(level(\d+))");
  int number = 0;
  return RE2::FullMatch(name, kLevelName, &number) ? std::optional(Level{number, name}) : std::nullopt;
}

std::optional<int> id_in(const std::string& name) {
  int id = 0;
  return RE2::PartialMatch(name, numbering(), &id) ? std::optional(id) : std::nullopt;
}

fs::path in_real_folder(const fs::path& file) {
  return fs::canonical(fs::absolute(file).parent_path()) / file.filename();
}

bool is_level_folder(const fs::path& folder) {
  return level_named(folder.filename()).has_value();
}

const OperatorFormat& Operator::format() const {
  const std::vector<const OperatorFormat*> formats = operator_formats();
  return **std::ranges::find_if(formats, [&](const OperatorFormat* format) { return format->owns(file); });
}

fs::path Operator::entry() const {
  return format().has_own_folder() ? file.parent_path() : file;
}

std::string Operator::bare_name() const {
  std::string bare = name;
  if (id_in(name)) RE2::Replace(&bare, numbering(), "");
  return bare;
}

std::vector<fs::path> Operator::files() const {
  std::vector<fs::path> own{file};
  if (fs::exists(case_file)) own.push_back(case_file);
  for (const fs::path& further : format().further_files(*this)) own.push_back(further);
  static const RE2 kImport(R"((?m)^\s*(?:from|import)\s+(\w+))", RE2::Latin1);
  for (size_t i = 0; i < own.size(); ++i) {
    const std::string source = own[i].extension() == ".py" ? base::read_file(own[i], kMaxOperatorFileBytes) : "";
    re2::StringPiece rest = source;
    for (std::string module; RE2::FindAndConsume(&rest, kImport, &module);) {
      const fs::path sibling = file.parent_path() / (module + ".py");
      if (std::find(own.begin(), own.end(), sibling) == own.end() && fs::is_regular_file(sibling))
        own.push_back(sibling);
    }
  }
  return own;
}

std::vector<CaseLine> Operator::case_lines() const {
  return format().case_lines(*this);
}

std::vector<fs::path> Operator::sources() const {
  std::vector<fs::path> paths = format().sibling_files(*this);
  if (!paths.empty() && is_level_folder(file.parent_path())) paths = {file.parent_path()};
  for (const fs::path& own : files()) paths.push_back(fs::canonical(own));
  for (const auto& data : format().data_files(*this)) paths.push_back(data.second);
  return paths;
}

std::string Operator::fingerprint() const {
  std::string sum;
  for (const fs::path& path : files()) sum = base::digest({sum, base::read_file(path, kMaxOperatorFileBytes)});
  for (const auto& [name, path] : format().data_files(*this)) {  // Too large to read each time.
    sum = base::digest(
        {sum, fmt::format("{} {}", fs::file_size(path), fs::last_write_time(path).time_since_epoch().count())});
  }
  return sum;
}

Operator open_operator(const fs::path& path) {
  for (const OperatorFormat* format : operator_formats()) {
    if (std::optional<Operator> op = format->open(path)) return std::move(*op);
  }
  throw base::Error("{} is not an operator; name a .py file such as level1/3_Add.py, or a folder with definition.json",
                    path.native());
}

}  // namespace opsmith::sandbox
