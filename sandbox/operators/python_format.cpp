#include "sandbox/operators/python_format.hpp"

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "sandbox/operators/case_file.hpp"

namespace opsmith::sandbox {
namespace {

// In the file, so that every profile's agent is told. At its end, so that the lines keep their numbers.
constexpr const char* kSizesVary = R"(

# From the judge: the sizes in get_inputs() and get_init_inputs() are not constants. The emulator shrinks large ones,
# and other shapes are tried too. Take every size from the inputs and the constructor's arguments.
)";

/// The modules that Python source imports, and the first part of each relative path that it may hold in a string.
void add_names_in(const fs::path& file, std::set<std::string>& names) {
  static const RE2 kImported(R"((?m)^[ \t]*(?:from[ \t]+([^\s.]+)|import[ \t]+([^\n#;]+)))", RE2::Latin1);
  static const RE2 kQuoted(R"re(["'](?:\{[^{}\n]*\})?(?:\.?/)?([^"'/\n]+)(?:/[^"'\n]*)?["'])re", RE2::Latin1);
  const std::string source = base::read_file(file, kMaxOperatorFileBytes);
  re2::StringPiece rest = source;
  for (std::string from, listed; RE2::FindAndConsume(&rest, kImported, &from, &listed);) {
    for (const std::string& item : base::split(from + listed, ',')) {
      const std::string_view module = base::trim(item);
      names.emplace(module.substr(0, module.find_first_of(". ")));
    }
  }
  rest = source;
  for (std::string name; RE2::FindAndConsume(&rest, kQuoted, &name);) names.insert(name);
}

std::vector<fs::path> python_files_of(const fs::path& module) {
  std::error_code closed;
  if (module.extension() == ".py" && fs::is_regular_file(module, closed)) return {module};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(module, closed), end; entry != end; entry.increment(closed)) {
    if (entry->path().extension() == ".py" && entry->is_regular_file(closed)) files.push_back(*entry);
  }
  return files;
}

}  // namespace

bool defines_a_model(const fs::path& file) {
  static const RE2 kModel(
      R"((?m)^(?:\xEF\xBB\xBF)?(?:class[ \t]+Model\b|Model[ \t]*=|def[ \t]+get_input(?:s|_groups)\b))", RE2::Latin1);
  std::error_code closed;
  return file.extension() == ".py" && file.filename() != kModelFile && !is_triton_file(file.filename()) &&
         !file.filename().native().starts_with('.') && fs::is_regular_file(file, closed) &&
         RE2::PartialMatch(base::read_file(file, kMaxOperatorFileBytes), kModel);
}

std::optional<Operator> PythonFormat::open(const fs::path& path) const {
  return owns(path) && fs::is_regular_file(path) ? open_listed(path) : std::nullopt;
}

std::optional<Operator> PythonFormat::open_listed(const fs::path& entry) {
  std::error_code broken;
  if (!fs::exists(entry, broken)) throw base::Error("it is a link that leads to no file");
  if (!fs::is_regular_file(entry)) return std::nullopt;
  const fs::path file = in_real_folder(entry);
  return Operator{id_in(file.stem()).value_or(0), file.stem(), file, find_case_file(file)};
}

std::optional<Operator> PythonFormat::list(const fs::path& entry) const {
  if (owns(entry) && id_in(entry.stem())) return open_listed(entry);
  if (is_level_folder(entry.parent_path()) && defines_a_model(entry))
    throw base::Error("its name has no id; call it <id>_{}, or name the file itself", entry.filename().native());
  return std::nullopt;
}

std::string PythonFormat::as_python(const Operator& op) const {
  static const RE2 kOneCase(R"((?m)^def get_inputs\b)", RE2::Latin1);
  const std::string source = base::read_file(op.file);
  const bool has_one_case = RE2::PartialMatch(source, kOneCase) && !base::contains(source, "get_input_groups");
  return has_one_case ? source + kSizesVary : source;
}

bool PythonFormat::is_document(const Operator& op, const fs::path& path) const {
  const std::string name = path.filename();
  if (op.name == op.bare_name()) return name == op.name + ".md";  // A plain word such as `api` may start any name.
  const bool has_its_name =
      name == op.name || (name.starts_with(op.name) && base::contains("._-", name.substr(op.name.size(), 1)));
  return has_its_name && path.extension() != ".py" && !base::contains(name, ".json");
}

// In a level's folder that is everything. Any other may be a home, so there it is what the operator's code imports
// or names, and what is named after it.
std::vector<fs::path> PythonFormat::sibling_files(const Operator& op) const {
  std::set<fs::path> others(fs::directory_iterator(op.file.parent_path()), {});
  if (is_level_folder(op.file.parent_path())) return {others.begin(), others.end()};

  std::vector<fs::path> found;
  std::set<std::string> names{op.file.stem(), op.bare_name()};
  const auto is_named = [&](const fs::path& path) {
    const std::string name = path.filename();
    return !name.starts_with('.') &&
           (names.contains(name) || names.contains(name.substr(0, name.find('.'))) || names.contains(path.stem()));
  };
  for (size_t read = 0;; ++read) {
    std::erase_if(others, [&](const fs::path& path) {
      std::error_code broken;
      if (!is_named(path) || !fs::exists(path, broken) || fs::exists(path / ".opsmith", broken)) return false;
      found.push_back(path);
      return true;
    });
    if (read == found.size()) return found;
    for (const fs::path& file : python_files_of(found[read])) add_names_in(file, names);
  }
}

Json PythonFormat::describe_for_worker(const Operator& op) const {
  return {{"neighbours", sibling_files(op)},
          {"case_files", case_file_names(op)},
          {"cases", case_file_text(op, op.case_lines())}};
}

const OperatorFormat& python_format() {
  static const PythonFormat kFormat;
  return kFormat;
}

}  // namespace opsmith::sandbox
