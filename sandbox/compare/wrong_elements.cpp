#include "sandbox/compare/wrong_elements.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kExamplesShown = 3;

std::string show(double value) {
  return std::isnan(value) ? "NaN" : fmt::format("{:.7g}", value);
}

}  // namespace

WrongElements::WrongElements(const TensorSpec& spec)
    : spec_(spec), row_length_(spec.shape.empty() ? 1 : std::max<size_t>(spec.shape.back(), 1)) {}

void WrongElements::add(size_t index, double actual, double expected) {
  if (place(index))
    examples_.push_back(fmt::format("at {} got {}, expected {}", position(index), show(actual), show(expected)));
}

void WrongElements::add(size_t index, int64_t actual, int64_t expected) {
  if (place(index)) examples_.push_back(fmt::format("at {} got {}, expected {}", position(index), actual, expected));
}

bool WrongElements::place(size_t index) {
  const bool is_first = count_++ == 0;
  if (is_first) first_ = index;
  if (is_first || index / row_length_ != last_ / row_length_) ++rows_;
  if (is_first || index > last_ + 1) {
    ++runs_;
    run_start_ = index;
    if (period_ != 1) period_ = std::gcd(period_, index - first_);
  }
  last_ = index;
  longest_run_ = std::max(longest_run_, index - run_start_ + 1);
  first_column_ = std::min(first_column_, index % row_length_);
  last_column_ = std::max(last_column_, index % row_length_);
  return examples_.size() < kExamplesShown;
}

std::string WrongElements::describe() const {
  if (count_ == 0) return "every element is within its own tolerance";
  return fmt::format("{} of {} elements are wrong, {}; {}", count_, spec_.elements(), pattern(),
                     base::join(examples_, "; "));
}

// A wrong value may be right by chance, so a region counts if a third of it is wrong.
std::string WrongElements::pattern() const {
  const size_t total = spec_.elements();
  const size_t all_rows = total / row_length_;
  const size_t columns = last_column_ - first_column_ + 1;
  if (rows_ > 1 && 2 * rows_ >= all_rows && 2 * columns <= row_length_) {
    const std::string rows = rows_ == all_rows ? "every row" : fmt::format("{} of the {} rows", rows_, all_rows);
    if (last_column_ + 1 == row_length_)
      return fmt::format("at the end of {}, in its last {} of {}", rows, columns, row_length_);
    if (first_column_ == 0) return fmt::format("at the start of {}, in its first {} of {}", rows, columns, row_length_);
    return fmt::format("in columns {} to {} of {}", first_column_, last_column_, rows);
  }
  const size_t span = last_ - first_ + 1;
  if (first_ > 0 && total - first_ <= 3 * count_ && 10 * (total - 1 - last_) <= span && 10 * first_ >= total) {
    return fmt::format("in the tail: all among the last {}", total - first_);
  }
  if (runs_ >= 3 && period_ > longest_run_ && period_ >= 8 && 2 * runs_ > span / period_) {
    return fmt::format("in runs of up to {} that start every {} elements, from element {} on", longest_run_, period_,
                       first_);
  }
  if (count_ == 1) return fmt::format("at element {}", first_);
  if (span <= 3 * count_ && 10 * span <= 9 * total) {
    return fmt::format("in one block of {} elements, from {} to {}", span, position(first_), position(last_));
  }
  return fmt::format("{} from {} to {}", 2 * count_ > total ? "throughout," : "scattered", position(first_),
                     position(last_));
}

std::string WrongElements::position(size_t index) const {
  std::vector<size_t> coordinates(spec_.shape.size());
  for (size_t axis = coordinates.size(); axis-- > 0;) {
    coordinates[axis] = index % static_cast<size_t>(spec_.shape[axis]);
    index /= static_cast<size_t>(spec_.shape[axis]);
  }
  return fmt::format("{}", coordinates);
}

}  // namespace opsmith::sandbox
