#include "daemon/campaign/selection.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

std::vector<sandbox::Operator> operators_of(const fs::path& folder) {
  std::vector<sandbox::Operator> operators = sandbox::list_operators(folder);
  if (!operators.empty()) return operators;
  throw base::Error(
      "--benchmark-dir: {} has no operator; they are files such as 3_Add.py, or folders with a definition.json",
      folder.native());
}

}  // namespace

int parse_level(const std::string& text) {
  const std::string_view word = base::trim(text);
  return parse_number(word.substr(base::lower_case(std::string(word)).starts_with("level") ? 5 : 0), "--level", 0, 999);
}

fs::path find_level(const fs::path& benchmark, int level, const std::string& flag) {
  std::error_code failure;
  std::set<std::string> levels;
  std::set<std::string> sets;
  for (const fs::directory_entry& entry : fs::directory_iterator(benchmark, failure)) {
    const std::string name = entry.path().filename();
    std::error_code closed;
    if (name.starts_with("level") && fs::is_directory(entry, closed)) levels.insert(name);
    if (fs::is_directory(entry.path() / "level1", closed)) sets.insert(entry.path());
  }
  const std::string wanted = fmt::format("level{}", level);
  if (levels.contains(wanted)) return benchmark / wanted;
  if (!levels.empty()) {
    throw base::Error("--level {}: {} has no {}; choose from {}", level, benchmark.native(), wanted,
                      base::join({levels.begin(), levels.end()}, ", "));
  }
  if (!failure && benchmark.filename().native().starts_with("level")) {
    throw base::Error("{} {} is a level itself; give the folder above it", flag, benchmark.native());
  }
  throw base::Error("{} {}: {}; give the folder that holds {}/{}", flag, benchmark.native(),
                    failure ? failure.message() : "no level is in it", wanted,
                    sets.empty() ? "" : ", such as " + base::join({sets.begin(), sets.end()}, " or "));
}

Selection select_operators_by_name(const fs::path& benchmark, int level, const std::string& names) {
  const fs::path folder = find_level(benchmark, level, "--benchmark-dir");
  const std::vector<sandbox::Operator> operators = operators_of(folder);
  std::set<size_t> chosen;
  for (const std::string& word : base::split(base::replace_all(base::replace_all(names, "，", ","), " ", ","), ',')) {
    if (word.empty()) continue;
    // A name as it is written wins over one that differs in case.
    auto found =
        std::ranges::find_if(operators, [&](const auto& op) { return op.name == word || op.bare_name() == word; });
    if (found == operators.end()) {
      found = std::ranges::find_if(operators, [name = base::lower_case(word)](const auto& op) {
        return base::lower_case(op.name) == name || base::lower_case(op.bare_name()) == name;
      });
    }
    if (found == operators.end()) {
      std::vector<std::string> known(operators.size());
      std::ranges::transform(operators, known.begin(), &sandbox::Operator::bare_name);
      throw base::Error("--ops: {} has no operator {}; choose from {}", folder.native(), base::headline(word),
                        base::headline(base::join(known, ", "), 800));
    }
    chosen.insert(found - operators.begin());
  }
  if (chosen.empty()) throw base::Error("--ops names no operator; write --ops GELU,Add");
  Selection selection;
  for (const size_t index : chosen) selection.operators.push_back(operators[index]);
  return selection;
}

Selection select_operators(const fs::path& benchmark, int level, const IdList& ids, const std::string& flag) {
  const fs::path folder = find_level(benchmark, level, "--benchmark-dir");
  Selection selection;
  IdList available;
  for (const sandbox::Operator& op : operators_of(folder)) {
    const bool is_second = available.contains(op.id);
    available.add({op.id, op.id});
    if (!ids.contains(op.id)) continue;
    if (is_second) {
      selection.warnings.push_back(
          fmt::format("{} is left out: {} has the same id", op.name, selection.operators.back().name));
    } else {
      selection.operators.push_back(op);
    }
  }
  if (selection.operators.empty()) {
    throw base::Error("{} {}: {} has no such operator; choose from {}", flag, base::headline(ids.to_string()),
                      folder.native(), base::headline(available.to_string()));
  }
  if (const IdList missing = ids.without(available.expand()); missing.size() > 0) {
    selection.warnings.push_back(
        fmt::format("{}: {} has no operator {}", flag, folder.native(), base::headline(missing.to_string())));
  }
  return selection;
}

}  // namespace opsmith::daemon
