#pragma once

#include <set>
#include <string>
#include <vector>

#include "daemon/campaign/id_list.hpp"
#include "daemon/campaign/plan.hpp"
#include "sandbox/operators/benchmark.hpp"

namespace opsmith::daemon {

struct Selection {
  std::vector<PlannedOperator> operators;  ///< Ascending by level and id.
  std::vector<std::string> warnings;
};

/// The levels that `--level` names, in its order: "1", "level1", "1,3", "1-4", "activation,loss" or "all". Errors name
/// `flag` as what gave `benchmark`.
std::vector<sandbox::ListedLevel> choose_levels(const fs::path& benchmark, const std::string& words,
                                                const std::string& flag);
/// Their operators, with a warning for each file that cannot be one.
Selection list_levels(const fs::path& benchmark, const std::string& levels);

/// The ids count in each level, and a missing one is a warning. Throws if none is found; `flag` gave the ids.
Selection select_by_id(const std::vector<PlannedOperator>& operators, const IdList& ids, const std::string& flag);
/// `names` are such as "GELU,Add", with or without their numbers. Throws if one is unknown.
Selection select_by_name(const std::vector<PlannedOperator>& operators, const std::string& names);

/// The keys of those that `words` name by id, name or key; of all, if it is empty. Throws if a word names none.
std::set<std::string> find_operators(const std::vector<PlannedOperator>& operators, const std::string& words);

}  // namespace opsmith::daemon
