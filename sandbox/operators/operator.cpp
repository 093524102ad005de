#include "sandbox/operators/operator.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sandbox/operators/case_file.hpp"
#include "sandbox/operators/sibling_files.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kDefinition = "definition.json";
constexpr const char* kWorkload = "workload.jsonl";

std::optional<int> id_in(const std::string& name) {
  int id = 0;
  const auto [rest, failure] = std::from_chars(name.data(), name.data() + name.size(), id);
  return failure == std::errc() && name[0] != '-' && *rest == '_' ? std::optional(id) : std::nullopt;
}

/// Absolute, with its own name kept if it is a link.
fs::path in_real_folder(const fs::path& file) {
  return fs::canonical(fs::absolute(file).parent_path()) / file.filename();
}

Operator of_definition(const fs::path& definition, const fs::path& workload) {
  const fs::path file = in_real_folder(definition);
  const std::string name = file.filename() == kDefinition ? file.parent_path().filename() : file.stem();
  return {id_in(name).value_or(0), name, file, in_real_folder(workload)};
}

}  // namespace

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

std::map<std::string, fs::path> Operator::data_files() const {
  std::map<std::string, fs::path> found;
  if (!is_definition() || !fs::exists(case_file)) return found;
  for (const CaseLine& line : case_lines()) {
    if (!base::contains(line.text, "safetensors")) continue;
    const OrderedJson workload = base::parse_python_json(line.text);
    if (!workload.contains("inputs")) continue;
    for (const OrderedJson& input : workload["inputs"]) {
      if (!input.contains("path") || !input["path"].is_string()) continue;
      const std::string name = input["path"];
      for (fs::path folder = case_file; folder.has_relative_path() && !found.contains(name);) {
        folder = folder.parent_path();
        const fs::path path = folder / base::replace_all(name, "\\", "/");
        if (std::error_code absent; fs::is_regular_file(path, absent)) found[name] = fs::canonical(path);
      }
    }
  }
  return found;
}

std::vector<fs::path> Operator::sources() const {
  std::vector<fs::path> paths;
  if (!is_definition())
    paths = is_level_folder(file.parent_path()) ? std::vector{file.parent_path()} : sibling_files_of(*this);
  for (const fs::path& own : files()) paths.push_back(fs::canonical(own));
  for (const auto& data : data_files()) paths.push_back(data.second);
  return paths;
}

std::string Operator::fingerprint() const {
  std::string sum;
  for (const fs::path& path : files()) sum = base::digest({sum, base::read_file(path, kMaxOperatorFileBytes)});
  for (const auto& [name, path] : data_files()) {  // Too large to read each time.
    sum = base::digest(
        {sum, fmt::format("{} {}", fs::file_size(path), fs::last_write_time(path).time_since_epoch().count())});
  }
  return sum;
}

std::vector<Operator> list_operators(const fs::path& level_folder) {
  std::vector<Operator> operators;
  std::vector<Operator> unnumbered;
  for (const fs::directory_entry& entry : fs::directory_iterator(level_folder)) {
    const fs::path& path = entry.path();
    if (path.extension() == ".py" && id_in(path.stem()) && entry.is_regular_file()) {
      operators.push_back(open_operator(path));
    } else if (std::error_code closed;
               fs::is_regular_file(path / kDefinition, closed) && !path.filename().native().starts_with('.')) {
      Operator op = of_definition(path / kDefinition, path / kWorkload);
      op.name = path.filename();  // The folder may be a link to one of another name.
      op.id = id_in(op.name).value_or(0);
      (id_in(op.name) ? operators : unnumbered).push_back(std::move(op));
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
  if (fs::is_directory(path) && fs::exists(path / kDefinition))
    return open_definition(path / kDefinition, path / kWorkload);
  if (path.filename() == kDefinition) return open_definition(path, path.parent_path() / kWorkload);
  if (path.extension() != ".py" || !fs::is_regular_file(path)) {
    throw base::Error("{} is not an operator; name a .py file such as level1/3_Add.py, or a folder with {}",
                      path.native(), kDefinition);
  }
  const fs::path file = in_real_folder(path);
  return {id_in(file.stem()).value_or(0), file.stem(), file, find_case_file(file)};
}

Operator open_definition(const fs::path& definition, const fs::path& workload) {
  for (const fs::path& path : {definition, workload}) {
    if (!fs::is_regular_file(path)) throw base::Error("there is no file {}", path.native());
  }
  return of_definition(definition, workload);
}

}  // namespace opsmith::sandbox
