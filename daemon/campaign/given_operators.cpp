#include "daemon/campaign/given_operators.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "sandbox/operators/python_format.hpp"

namespace opsmith::daemon {
namespace {

using Found = std::vector<sandbox::Operator>;

fs::path folder_around(const sandbox::Operator& op) {
  return op.entry().parent_path();
}

Found operators_in(const fs::path& folder) {
  for (const sandbox::OperatorFormat* format : sandbox::operator_formats()) {
    if (std::optional<sandbox::Operator> op = format->open(folder)) return {std::move(*op)};
  }
  Found found = sandbox::list_operators(folder);
  for (sandbox::Operator& op : found) {
    if (!sandbox::is_level_folder(folder) && !sandbox::level_of(op) && op.name == op.bare_name()) op.id = 0;
  }
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    if (std::error_code closed; sandbox::is_level_folder(path) && fs::is_directory(path, closed)) {
      std::ranges::move(operators_in(path), std::back_inserter(found));
    } else if (sandbox::defines_a_model(path)) {
      found.push_back(sandbox::open_operator(path));
    }
  }
  return found;
}

/// None if it is no checkout of a benchmark.
Found operators_of_a_checkout(const fs::path& folder) try {
  Found found;
  for (sandbox::NamedOperator& named : sandbox::name_operators(sandbox::list_benchmark(folder, "")))
    found.push_back(std::move(named.op));
  return found;
} catch (const base::Error&) {
  return {};
}

Found operators_at(const fs::path& path) {
  if (!fs::exists(path)) throw base::Error("{} does not exist; name an operator's file or folder", path.native());
  if (fs::is_directory(path)) {
    Found found = operators_in(path);
    if (found.empty()) found = operators_of_a_checkout(path);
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
  if (!sandbox::is_level_folder(path.parent_path()) || !fs::exists(path) || path.extension() == ".py") return false;
  if (!fs::is_directory(path)) return !fs::exists(fs::path(path).replace_extension(".py"));
  return std::ranges::none_of(sandbox::operator_formats(),
                              [&](const sandbox::OperatorFormat* format) { return format->list(path).has_value(); });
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
      const std::optional<sandbox::Level> level = sandbox::level_of(found);
      PlannedOperator op{std::move(found), level ? level->number : kNoLevel};
      const auto [known, is_new] = files.try_emplace({op.level, op.name}, op.file);
      if (!is_new && known->second == op.file) continue;
      if (!is_new) {
        throw base::Error("{} and {} would both have their results in {}; rename one, or run it with another --output",
                          known->second.native(), op.file.native(), op.name);
      }
      require_room_for(op, plan.output);
      if (level && plan.benchmark.empty())
        plan.benchmark = level->name == folder.filename() ? folder.parent_path() : folder;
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
    std::vector<fs::path> own{op.file, op.case_file, op.format().own_solution(op)};
    for (const fs::path& file : own) {
      std::error_code absent;
      if (const fs::path real = fs::canonical(file, absent); !absent) paths.insert(real);
    }
  }
  return {paths.begin(), paths.end()};
}

}  // namespace opsmith::daemon
