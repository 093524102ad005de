#include "sandbox/operators/sibling_files.hpp"

#include <re2/re2.h>

#include <set>

#include "base/text.hpp"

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

}  // namespace

bool is_level_folder(const fs::path& folder) {
  static const RE2 kLevelName(R"(level\d+)");
  return RE2::FullMatch(folder.filename().native(), kLevelName);
}

std::vector<fs::path> sibling_files_of(const Operator& op) {
  if (op.is_definition()) return {};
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

}  // namespace opsmith::sandbox
