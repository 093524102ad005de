#pragma once

#include <string>
#include <vector>

#include "daemon/campaign/id_list.hpp"
#include "sandbox/judge/operator.hpp"

namespace opsmith::daemon {

struct Selection {
  std::vector<sandbox::Operator> operators;  ///< Ascending by id.
  std::vector<std::string> warnings;
};

/// A missing id is a warning. Throws if none is found; `flag` is the one that gave the ids.
Selection select_operators(const fs::path& benchmark, int level, const IdList& ids, const std::string& flag);

/// `names` are such as "GELU,Add", with or without their numbers. Throws if one is unknown.
Selection select_operators_by_name(const fs::path& benchmark, int level, const std::string& names);

/// Reads "1" or "level1".
int parse_level(const std::string& text);
/// Throws an Error that names `flag`, by which `benchmark` was given.
fs::path find_level(const fs::path& benchmark, int level, const std::string& flag);

}  // namespace opsmith::daemon
