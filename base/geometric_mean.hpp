#pragma once

#include <cmath>
#include <functional>
#include <ranges>

namespace opsmith::base {

/// Of one or more values, or of the positive number that `number_of` gives for each.
template <std::ranges::sized_range Values, typename NumberOf = std::identity>
double geometric_mean(const Values& values, NumberOf number_of = {}) {
  double log_sum = 0;
  for (const auto& value : values) log_sum += std::log(std::invoke(number_of, value));
  return std::exp(log_sum / static_cast<double>(std::ranges::size(values)));
}

}  // namespace opsmith::base
