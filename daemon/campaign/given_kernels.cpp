#include "daemon/campaign/given_kernels.hpp"

#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/build_steps.hpp"
#include "sandbox/candidates/candidate_folder.hpp"
#include "sandbox/candidates/triton_files.hpp"

namespace opsmith::daemon {
namespace {

fs::path with_level(const PlannedOperator& op) {
  return fs::path(fmt::format("level{}", op.level)) / op.name;
}

/// Empty if there is none. A folder whose name has no number may stand for an operator whose name has one.
fs::path find_given_kernel(const fs::path& folder, const PlannedOperator& op) {
  for (const fs::path& exact : {folder / with_level(op), folder / op.name}) {
    if (sandbox::has_model_file(exact)) return exact;
  }
  fs::path found;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    const std::string name = base::lower_case(path.filename());
    if (name != base::lower_case(op.name) && name != base::lower_case(op.bare_name())) continue;
    if (!sandbox::has_model_file(path)) continue;
    if (!found.empty()) {
      throw base::Error("--start-from: both {} and {} could be for {}; name one of them {}", found.native(),
                        path.native(), op.name, op.name);
    }
    found = path;
  }
  return found;
}

/// By the operator's place in the plan.
std::map<size_t, fs::path> match_given_kernels(const fs::path& folder, const std::vector<PlannedOperator>& operators) {
  if (sandbox::has_model_file(folder)) {
    if (operators.size() == 1) return {{0, folder}};
    throw base::Error(
        "--start-from {} is one candidate, and this run has {} operators; choose one, or give a folder that has a "
        "candidate under each operator's name",
        folder.native(), operators.size());
  }
  std::map<size_t, fs::path> matches;
  std::map<fs::path, const PlannedOperator*> owners;
  for (size_t index = 0; index < operators.size(); ++index) {
    const PlannedOperator& op = operators[index];
    const fs::path path = find_given_kernel(folder, op);
    if (path.empty()) continue;
    if (const auto [owner, is_new] = owners.try_emplace(path, &op); !is_new) {
      throw base::Error("--start-from: {} could be for {} or for {}; move it to one of those paths", path.native(),
                        with_level(*owner->second).native(), with_level(op).native());
    }
    matches[index] = path;
  }
  if (!matches.empty()) return matches;
  throw base::Error("--start-from {} has no {}, either itself or in a folder with an operator's name, such as {}",
                    folder.native(), sandbox::kModelFile, operators.at(0).name);
}

sandbox::Solution read_given_kernel(const fs::path& path, const PlannedOperator& op, const fs::path& output) try {
  const fs::path real = fs::canonical(path);
  if (base::is_within(real, output / op.name) || base::is_within(real, output / with_level(op)))
    throw base::Error("the result for {} would replace it; give another --output", op.name);
  return sandbox::read_candidate_folder(real);
} catch (const std::runtime_error& failure) {
  throw base::Error("--start-from {}: {}", path.native(), failure.what());
}

}  // namespace

std::vector<std::string> plan_given_kernels(const fs::path& folder, Plan& plan) {
  if (!fs::is_directory(folder)) {
    throw base::Error("--start-from {} {}; give the folder that holds {} and kernel/", folder.native(),
                      fs::exists(folder) ? "is not a folder" : "does not exist", sandbox::kModelFile);
  }
  if (::access(folder.c_str(), R_OK | X_OK) != 0) base::throw_errno("read --start-from", folder.native());
  std::vector<std::string> warnings;
  for (const auto& [index, path] : match_given_kernels(folder, plan.operators)) {
    PlannedOperator& op = plan.operators[index];
    sandbox::Solution solution = read_given_kernel(path, op, plan.output);
    for (const std::string& note : solution.notes) warnings.push_back(path.native() + ": " + note);
    op.given = std::make_shared<GivenKernel>(GivenKernel{path, sandbox::digest_of(solution.files), solution.files});
  }
  std::vector<std::string> without;
  for (const PlannedOperator& op : plan.operators) {
    if (!op.given) without.push_back(op.name);
  }
  if (!without.empty()) {
    warnings.push_back(fmt::format("--start-from has no candidate for {}, whose agents start from nothing",
                                   base::headline(base::join(without, ", "))));
  }
  return warnings;
}

}  // namespace opsmith::daemon
