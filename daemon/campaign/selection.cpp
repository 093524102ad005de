#include "daemon/campaign/selection.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

fs::path find_level(const fs::path& benchmark, int level) {
  std::error_code failure;
  std::set<std::string> levels;
  for (const fs::directory_entry& entry : fs::directory_iterator(benchmark, failure)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("level") && fs::is_directory(entry, failure)) levels.insert(name);
  }
  const std::string wanted = fmt::format("level{}", level);
  if (levels.contains(wanted)) return benchmark / wanted;
  if (!levels.empty()) {
    throw base::Error("--level {}: {} has no {}; choose from {}", level, benchmark.native(), wanted,
                      base::join({levels.begin(), levels.end()}, ", "));
  }
  if (!failure && benchmark.filename().native().starts_with("level")) {
    throw base::Error("--benchmark-dir {} is a level itself; give the folder above it", benchmark.native());
  }
  throw base::Error("--benchmark-dir {}: {}; give the folder that holds {}/", benchmark.native(),
                    failure ? failure.message() : "no level is in it", wanted);
}

}  // namespace

Selection select_operators(const fs::path& benchmark, int level, const IdList& ids, const std::string& flag) {
  const fs::path folder = find_level(benchmark, level);
  Selection selection;
  IdList available;
  for (const sandbox::Operator& op : sandbox::list_operators(folder)) {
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
  if (available.size() == 0) {
    throw base::Error("--benchmark-dir: {} has no operator; their files are named like 3_Add.py", folder.native());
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
