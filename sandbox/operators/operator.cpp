#include "sandbox/operators/operator.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "sandbox/operators/case_file.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::sandbox {
namespace {

/// The first that fits is taken. A definition's file may have any name, so that format stays last.
std::vector<const OperatorFormat*> operator_formats() {
  return {&python_format(), &definition_format()};
}

}  // namespace

std::optional<int> id_in(const std::string& name) {
  int id = 0;
  const auto [rest, failure] = std::from_chars(name.data(), name.data() + name.size(), id);
  return failure == std::errc() && name[0] != '-' && *rest == '_' ? std::optional(id) : std::nullopt;
}

fs::path in_real_folder(const fs::path& file) {
  return fs::canonical(fs::absolute(file).parent_path()) / file.filename();
}

bool is_level_folder(const fs::path& folder) {
  static const RE2 kLevelName(R"(level\d+)");
  return RE2::FullMatch(folder.filename().native(), kLevelName);
}

const OperatorFormat& Operator::format() const {
  const std::vector<const OperatorFormat*> formats = operator_formats();
  return **std::ranges::find_if(formats, [&](const OperatorFormat* format) { return format->owns(file); });
}

bool Operator::is_definition() const {
  return &format() == &definition_format();
}

std::string Operator::bare_name() const {
  return id_in(name) ? name.substr(name.find('_') + 1) : name;
}

std::vector<fs::path> Operator::files() const {
  std::vector<fs::path> own{file};
  if (fs::exists(case_file)) own.push_back(case_file);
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
  return is_definition() || fs::exists(case_file) ? read_case_file(*this) : std::vector<CaseLine>();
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

std::vector<Operator> list_operators(const fs::path& level_folder) {
  std::vector<Operator> operators;
  std::vector<Operator> unnumbered;
  for (const fs::directory_entry& entry : fs::directory_iterator(level_folder)) {
    for (const OperatorFormat* format : operator_formats()) {
      if (const std::optional<Operator> op = format->list(entry)) {
        (id_in(op->name) ? operators : unnumbered).push_back(*op);
        break;
      }
    }
  }
  std::ranges::sort(operators, {}, [](const Operator& op) { return std::tie(op.id, op.name); });
  std::ranges::sort(unnumbered, {}, [](const Operator& op) { return std::pair(base::lower_case(op.name), op.name); });
  for (Operator& op : unnumbered) {
    op.id = operators.empty() ? 1 : operators.back().id + 1;
    operators.push_back(std::move(op));
  }
  return operators;
}

Operator open_operator(const fs::path& path) {
  for (const OperatorFormat* format : operator_formats()) {
    if (std::optional<Operator> op = format->open(path)) return std::move(*op);
  }
  throw base::Error("{} is not an operator; name a .py file such as level1/3_Add.py, or a folder with definition.json",
                    path.native());
}

}  // namespace opsmith::sandbox
