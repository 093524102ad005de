#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sandbox/operators/operator.hpp"

namespace opsmith::sandbox {

/// A part of a benchmark, within which ids count.
struct Level {
  int number = 0;
  std::string name;  ///< Such as "level1", or a category such as "activation".
};

struct ListedLevel : Level {
  fs::path folder;                    ///< That its operators lie in. In a flat benchmark, all levels have the same.
  std::vector<Operator> operators;    ///< Ascending by id.
  std::vector<std::string> unusable;  ///< A sentence for each file there that was meant as an operator, and is none.
};

/// The levels of a benchmark, or of a checkout that holds one, in ascending order. Throws an Error if there is none,
/// which names `flag` as what gave the folder.
std::vector<ListedLevel> list_benchmark(const fs::path& folder, const std::string& flag);

struct NamedOperator {
  std::string name;  ///< Such as "level1/3_Add" or "activation/relu". Other operators have no bearing on it.
  int level = 0;
  Operator op;
};

/// Every operator of those levels, in order.
std::vector<NamedOperator> name_operators(const std::vector<ListedLevel>& levels);

/// The operators that lie directly in any folder, by id and then by name. Those without a number count on from the
/// highest, in name order, ignoring case.
std::vector<Operator> list_operators(const fs::path& folder);

/// Nothing if it lies in no benchmark.
std::optional<Level> level_of(const Operator& op);

}  // namespace opsmith::sandbox
