#include "sandbox/compare/ties.hpp"

#include <cstring>
#include <numeric>

#include "base/json.hpp"
#include "sandbox/compare/rules.hpp"

namespace opsmith::sandbox {
namespace {

/// The positions in an output of one row's results.
using Row = std::vector<size_t>;

std::vector<double> read_row(const Numbers& numbers, const Row& row) {
  std::vector<double> values(row.size());
  std::transform(row.begin(), row.end(), values.begin(), [&](size_t at) { return numbers.at(at); });
  return values;
}

/// Positions in ascending order of their keys, with NaN last.
std::vector<size_t> order_of(const std::vector<double>& keys) {
  std::vector<size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return keys[a] < keys[b] || (!std::isnan(keys[a]) && std::isnan(keys[b]));
  });
  return order;
}

/// For each of the reference's results, the candidate's of the same rank.
std::vector<size_t> pair_up(const std::vector<double>& ours, const std::vector<double>& theirs, bool ordered) {
  std::vector<size_t> partner(ours.size());
  std::iota(partner.begin(), partner.end(), 0);
  if (ordered) return partner;
  const std::vector<size_t> our_order = order_of(ours);
  const std::vector<size_t> their_order = order_of(theirs);
  for (size_t rank = 0; rank < partner.size(); ++rank) partner[their_order[rank]] = our_order[rank];
  return partner;
}

void rearrange(const RankedOutput& output, const Row& row, const std::vector<size_t>& partner) {
  const size_t width = Numbers(output.dtype, {}).width();
  std::vector<std::byte> before(row.size() * width);
  for (size_t i = 0; i < row.size(); ++i) std::memcpy(&before[i * width], &(*output.actual)[row[i] * width], width);
  for (size_t i = 0; i < row.size(); ++i)
    std::memcpy(&(*output.actual)[row[i] * width], &before[partner[i] * width], width);
}

/// The keys that a row's indices point at. Nothing if one is out of range or comes twice.
std::optional<std::vector<double>> look_up(const Ranking& ranking, const Numbers& keys, size_t first_key,
                                           const std::vector<double>& indices) {
  std::vector<bool> taken(ranking.length);
  std::vector<double> found;
  for (const double index : indices) {
    if (index < 0 || index >= static_cast<double>(ranking.length) || taken[static_cast<size_t>(index)])
      return std::nullopt;
    taken[static_cast<size_t>(index)] = true;
    found.push_back(keys.at(first_key + static_cast<size_t>(index) * ranking.inner));
  }
  return found;
}

void settle_row(const Ranking& ranking, const Numbers& keys, size_t first_key, const Row& row,
                const RankedOutput& indices, const RankedOutput& values) {
  const RankedOutput& leading = indices.actual != nullptr ? indices : values;
  const std::vector<double> ours = read_row({leading.dtype, *leading.actual}, row);
  const std::vector<double> theirs = read_row({leading.dtype, leading.expected}, row);
  if (ours == theirs) return;
  if (indices.actual == nullptr) return rearrange(values, row, pair_up(ours, theirs, ranking.ordered));

  const auto our_keys = look_up(ranking, keys, first_key, ours);
  const auto their_keys = look_up(ranking, keys, first_key, theirs);
  if (!our_keys || !their_keys) return;
  const std::vector<size_t> partner = pair_up(*our_keys, *their_keys, ranking.ordered);
  if (values.actual != nullptr) rearrange(values, row, partner);
  rearrange(indices, row, partner);
  const size_t width = Numbers(indices.dtype, {}).width();
  for (size_t i = 0; i < row.size(); ++i) {
    const double x = (*our_keys)[partner[i]];
    const double y = (*their_keys)[i];
    if (same_special_value(x, y) || (std::isfinite(y) && std::abs(x - y) <= ranking.slack * std::abs(y))) {
      std::memcpy(&(*indices.actual)[row[i] * width], &indices.expected[row[i] * width], width);
    }
  }
}

}  // namespace

std::vector<Ranking> parse_rankings(const Json& record) {
  std::vector<Ranking> rankings;
  for (const Json& item : base::array_member(record, "ties")) {
    rankings.push_back({item.at("indices"), item.at("values"), item.at("dtype"), item.at("length"), item.at("count"),
                        item.at("inner"), item.at("ordered") == true, item.at("slack")});
  }
  return rankings;
}

void settle_ties(const Ranking& ranking, Bytes key_bytes, const RankedOutput& indices, const RankedOutput& values) {
  for (const RankedOutput* output : {&indices, &values}) {
    if (output->actual != nullptr && output->actual->size() != output->expected.size()) return;
  }
  const Numbers keys(ranking.dtype, key_bytes);
  Row row(ranking.count);
  for (size_t outer = 0; outer < keys.size() / (ranking.length * ranking.inner); ++outer) {
    for (size_t inner = 0; inner < ranking.inner; ++inner) {
      for (size_t i = 0; i < row.size(); ++i) row[i] = (outer * ranking.count + i) * ranking.inner + inner;
      settle_row(ranking, keys, outer * ranking.length * ranking.inner + inner, row, indices, values);
    }
  }
}

}  // namespace opsmith::sandbox
