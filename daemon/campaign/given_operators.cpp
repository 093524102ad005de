#include "daemon/campaign/given_operators.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/campaign/selection.hpp"
#include "sandbox/candidates/candidate.hpp"

namespace opsmith::daemon {
namespace {

using Found = std::vector<sandbox::Operator>;

fs::path folder_around(const sandbox::Operator& op) {
  return op.is_definition() ? op.file.parent_path().parent_path() : op.file.parent_path();
}

/// Tells an operator from the helpers and the solutions beside it.
bool defines_a_model(const fs::path& file) {
  static const RE2 kModel(
      R"((?m)^(?:\xEF\xBB\xBF)?(?:class[ \t]+Model\b|Model[ \t]*=|def[ \t]+get_input(?:s|_groups)\b))", RE2::Latin1);
  return file.filename() != sandbox::kModelFile &&
         RE2::PartialMatch(base::read_file(file, sandbox::kMaxOperatorFileBytes), kModel);
}

Found operators_in(const fs::path& folder) {
  if (fs::exists(folder / "definition.json")) return {sandbox::open_operator(folder)};
  Found found = sandbox::list_operators(folder);
  for (sandbox::Operator& op : found) {
    if (!sandbox::is_level_folder(folder) && op.name == op.bare_name()) op.id = 0;
  }
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    std::error_code closed;
    if (sandbox::is_level_folder(path) && fs::is_directory(path, closed)) {
      std::ranges::move(operators_in(path), std::back_inserter(found));
    } else if (path.extension() == ".py" && !path.filename().native().starts_with('.') &&
               fs::is_regular_file(path, closed) && defines_a_model(path)) {
      found.push_back(sandbox::open_operator(path));
    }
  }
  return found;
}

Found operators_at(const fs::path& path) {
  if (!fs::exists(path)) throw base::Error("{} does not exist; name an operator's file or folder", path.native());
  if (fs::is_directory(path)) {
    Found found = operators_in(path);
    if (!found.empty()) return found;
    throw base::Error("{} has no operator; they are .py files with a class Model, or folders with a definition.json",
                      path.native());
  }
  if (path.filename() == sandbox::kModelFile)
    throw base::Error("{} is a solution; name the operator's file, or judge it with opsmith eval", path.native());
  // A shell's * names the files of cases too.
  const fs::path owner = path.filename() == "workload.jsonl" ? path.parent_path() / "definition.json"
                         : path.extension() == ".json"       ? fs::path(path).replace_extension(".py")
                                                             : path;
  return {sandbox::open_operator(path.filename() != "definition.json" && fs::exists(owner) ? owner : path)};
}

/// What `level1/*` names besides operators.
bool is_clutter_in_a_level(const fs::path& path) {
  return sandbox::is_level_folder(path.parent_path()) && fs::exists(path) && path.extension() != ".py" &&
         !fs::exists(fs::is_directory(path) ? path / "definition.json" : fs::path(path).replace_extension(".py"));
}

void require_room_for(const PlannedOperator& op, const fs::path& output) {
  if (op.name.starts_with('.') || op.name == "agent_dataset" || op.name != base::printable(op.name))
    throw base::Error("{}: a result cannot have the name {}; rename it", op.file.native(), base::headline(op.name));
  if (base::is_within(op.file, output / op.name)) {
    throw base::Error("--output {}: the result for {} would replace the operator's own folder; give another",
                      output.native(), op.name);
  }
}

}  // namespace

void plan_given_operators(const std::vector<fs::path>& paths, Plan& plan) {
  std::map<std::pair<int, std::string>, fs::path> files;
  for (const fs::path& path : paths) {
    if (paths.size() > 1 && is_clutter_in_a_level(path)) continue;
    for (sandbox::Operator& found : operators_at(path)) {
      const fs::path folder = folder_around(found);
      const bool is_in_a_level = sandbox::is_level_folder(folder);
      PlannedOperator op{std::move(found), is_in_a_level ? parse_level(folder.filename()) : kNoLevel};
      const auto [known, is_new] = files.try_emplace({op.level, op.name}, op.file);
      if (!is_new && known->second == op.file) continue;
      if (!is_new) {
        throw base::Error("{} and {} would both have their results in {}; rename one, or run it with another --output",
                          known->second.native(), op.file.native(), op.name);
      }
      require_room_for(op, plan.output);
      if (is_in_a_level && plan.benchmark.empty()) plan.benchmark = folder.parent_path();
      plan.operators.push_back(std::move(op));
    }
  }
  if (plan.operators.empty()) throw base::Error("none of the files is an operator; name .py files, or their folder");
  plan.has_given_operators = true;
}

std::vector<fs::path> reference_files(const Plan& plan) {
  if (!plan.has_given_operators) return {plan.benchmark};
  std::set<fs::path> paths;
  for (const PlannedOperator& op : plan.operators) {
    if (sandbox::is_level_folder(folder_around(op))) {
      paths.insert(folder_around(op));
      continue;
    }
    std::vector<fs::path> own{op.file, op.case_file};
    if (op.is_definition()) own.push_back(op.file.parent_path() / "solution.json");
    for (const fs::path& file : own) {
      std::error_code absent;
      if (const fs::path real = fs::canonical(file, absent); !absent) paths.insert(real);
    }
  }
  return {paths.begin(), paths.end()};
}

}  // namespace opsmith::daemon
