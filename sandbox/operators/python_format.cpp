// NPUKernelBench's and KernelBench's format: `<id>_<Name>.py` with a class `Model`, usually beside a `.json` of cases.

#include <re2/re2.h>

#include "base/text.hpp"
#include "sandbox/operators/case_file.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::sandbox {
namespace {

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

class PythonFormat : public OperatorFormat {
 public:
  bool owns(const fs::path& file) const override { return file.extension() == ".py"; }

  std::optional<Operator> open(const fs::path& path) const override {
    if (!owns(path) || !fs::is_regular_file(path)) return std::nullopt;
    const fs::path file = in_real_folder(path);
    return Operator{id_in(file.stem()).value_or(0), file.stem(), file, find_case_file(file)};
  }

  std::optional<Operator> list(const fs::path& entry) const override {
    return id_in(entry.stem()) ? open(entry) : std::nullopt;
  }

  std::string as_python(const Operator& op) const override { return base::read_file(op.file); }

  bool is_document(const Operator& op, const fs::path& path) const override {
    const std::string name = path.filename();
    if (op.name == op.bare_name()) return name == op.name + ".md";  // A plain word such as `api` may start any name.
    const bool has_its_name =
        name == op.name || (name.starts_with(op.name) && base::contains("._-", name.substr(op.name.size(), 1)));
    return has_its_name && path.extension() != ".py" && !base::contains(name, ".json");
  }

  // In a level's folder that is everything. Any other may be a home, so there it is what the operator's code imports
  // or names, and what is named after it.
  std::vector<fs::path> sibling_files(const Operator& op) const override {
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

  Json describe_for_worker(const Operator& op) const override {
    return {{"neighbours", sibling_files(op)},
            {"case_files", case_file_names(op)},
            {"cases", case_file_text(op, op.case_lines())}};
  }
};

}  // namespace

const OperatorFormat& python_format() {
  static const PythonFormat kFormat;
  return kFormat;
}

}  // namespace opsmith::sandbox
