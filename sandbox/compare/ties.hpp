#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "sandbox/compare/precision.hpp"

namespace opsmith::sandbox {

/// A sort or top-k of the reference's whose results are outputs. Its keys have the shape [outer, length, inner].
struct Ranking {
  int indices = -1;  ///< Which output they are, if any.
  int values = -1;
  std::string dtype;  ///< Of the keys.
  size_t length = 0;
  size_t count = 0;  ///< How many of `length` it returns.
  size_t inner = 0;
  bool ordered = true;
  double slack = 0;  ///< Computed keys that differ by this share may be equal on the device.
};

std::vector<Ranking> parse_rankings(const nlohmann::json& record);

/// An output of the candidate's, which is rewritten, beside the reference's.
struct RankedOutput {
  std::string dtype;
  std::vector<std::byte>* actual = nullptr;  ///< Null if the ranking has no such output.
  Bytes expected;
};

/// In each row that is as right as the reference's, puts the candidate's results in the reference's order and gives
/// tied keys the reference's indices. What is wrong stays wrong.
void settle_ties(const Ranking& ranking, Bytes keys, const RankedOutput& indices, const RankedOutput& values);

}  // namespace opsmith::sandbox
