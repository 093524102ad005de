// The tolerances depend on all of the expected values. So one quick pass gathers those figures and notes how near each
// stretch comes to failing, and only doubtful stretches are read again, exactly.

#include <fmt/core.h>

#include <vector>

#include "base/text.hpp"
#include "sandbox/compare/float_scan.hpp"
#include "sandbox/compare/rules.hpp"
#include "sandbox/compare/wrong_elements.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kStretch = 4096;
/// The quick pass rounds, so it uses tolerances that are this much tighter.
constexpr double kMargin = 0.999;

class StandardRule {
 public:
  StandardRule(const Rule& rule, TensorView actual, TensorView expected)
      : rule_(rule), actual_(actual), expected_(expected), type_(*find_float_type(expected.spec.dtype)) {}

  Comparison apply() {
    for (size_t first = 0; first < ys_.size(); first += kStretch) excess_.push_back(survey(first));
    // Absolute tolerances shrink with small outputs; otherwise zeros would pass for a wide softmax.
    const double size = squares_ > 0 ? std::sqrt(squares_ / static_cast<double>(finite_)) : 1.0;
    const std::optional<double> least = rule_.tolerance.least_scale;
    const double scale = least ? std::max(*least, size) : std::min(1.0, size);
    atol_ = rule_.tolerance.slack * rule_.tolerance.atol.value_or(scale * type_.atol);
    limit_ = std::max(rule_.tolerance.cap.value_or(std::max(scale * type_.cap, atol_)), 32 * step_at(type_, largest_));

    const bool is_near = misplaced_specials_ == 0 && (errors_.absolute <= limit_ || all_are_within_their_limits());
    if (is_near && few_enough(most_misses())) return {std::nullopt, errors_};
    if (!is_near && !rule_.explain) return {"", errors_};
    const WrongElements wrong = find_wrong_elements();
    if (misplaced_specials_ > 0) {
      return {fmt::format("{}. NaN or Inf differs in {}; memory that nothing wrote reads as NaN", wrong.describe(),
                          base::count_of(misplaced_specials_, "place")),
              errors_};
    }
    if (is_near && few_enough(wrong.count())) return {std::nullopt, errors_};
    return {
        fmt::format(
            "{}. The largest error is {:.3g}; {:g}% must be within {:.3g} + {:.3g}*|expected|, and all within {:.3g}",
            wrong.describe(), errors_.absolute, 100 * ratio_, atol_, rtol_, limit_),
        errors_, true};
  }

 private:
  size_t end_of(size_t first) const { return std::min(first + kStretch, ys_.size()); }

  /// A long sum that is added in order drifts by more than 32 steps, and is still right.
  double limit_at(double y) const {
    return rule_.tolerance.cap ? limit_ : std::max(limit_, type_.old_threshold * std::abs(y));
  }

  bool all_are_within_their_limits() const {
    if (errors_.absolute > limit_at(largest_)) return false;
    bool are_within = true;
    for_each_pair(xs_, ys_, 0, ys_.size(), [&](size_t /*index*/, double x, double y) {
      if (std::isfinite(y) && std::abs(x - y) > limit_at(y)) are_within = false;
    });
    return are_within;
  }

  bool few_enough(size_t misses) const {
    return static_cast<double>(ys_.size() - misses) >= ratio_ * static_cast<double>(ys_.size()) * (1 - 1e-12);
  }

  /// Nothing where single precision will not do: for NaN and Inf, and for squares that leave its range.
  std::optional<FloatScan> scan(size_t first, double atol) const {
    if (scanner_ == nullptr) return std::nullopt;
    const size_t at = first * type_.bytes;
    const FloatScan found = scanner_(&actual_.bytes[at], &expected_.bytes[at], end_of(first) - first,
                                     static_cast<float>(atol), static_cast<float>(kMargin * rtol_));
    const bool is_in_range = found.largest == 0 || (found.largest > 1e-15F && found.largest < 1e15F);
    return is_in_range && std::isfinite(found.worst) ? std::optional(found) : std::nullopt;
  }

  /// Returns the most by which an error in the stretch exceeds its relative tolerance.
  double survey(size_t first) {
    const double floor = rule_.tolerance.atol.value_or(type_.atol);
    if (const auto found = scan(first, floor)) {
      squares_ += found->squares;
      largest_ = std::max<double>(largest_, found->largest);
      finite_ += end_of(first) - first;
      errors_.include({found->worst, found->relative});
      return found->excess;
    }
    double excess = 0;
    for_each_pair(xs_, ys_, first, end_of(first), [&](size_t /*index*/, double x, double y) {
      measure(errors_, x, y, floor);
      if (std::isfinite(y)) {
        squares_ += y * y;
        largest_ = std::max(largest_, std::abs(y));
        ++finite_;
      }
      if (std::isfinite(x) && std::isfinite(y)) {
        excess = std::max(excess, std::abs(x - y) - rtol_ * std::abs(y));
      } else if (!same_special_value(x, y)) {
        ++misplaced_specials_;
        excess = HUGE_VAL;
      }
    });
    return excess;
  }

  size_t most_misses() const {
    size_t misses = 0;
    for (size_t first = 0; first < ys_.size() && few_enough(misses); first += kStretch) {
      if (excess_[first / kStretch] <= kMargin * atol_) continue;
      const auto found = scan(first, kMargin * atol_);
      misses += found ? static_cast<size_t>(found->misses) : end_of(first) - first;
    }
    return misses;
  }

  WrongElements find_wrong_elements() const {
    WrongElements wrong(expected_.spec);
    for (size_t first = 0; first < ys_.size(); first += kStretch) {
      if (excess_[first / kStretch] <= kMargin * atol_ && errors_.absolute <= limit_) continue;
      for_each_pair(xs_, ys_, first, end_of(first), [&](size_t index, double x, double y) {
        const double error = std::abs(x - y);
        // A type's own rtol covers one step of any normal number, so only subnormal steps need a term of their own.
        const double allowed = std::min(std::max(atol_ + rtol_ * std::abs(y), type_.smallest_step), limit_at(y));
        if (std::isfinite(error) ? error > allowed : !same_special_value(x, y)) wrong.add(index / type_.parts, x, y);
      });
    }
    return wrong;
  }

  const Rule& rule_;
  TensorView actual_;
  TensorView expected_;
  const FloatType& type_;
  FloatScanner scanner_ = find_scanner(type_);
  Numbers xs_{actual_.spec.dtype, actual_.bytes};
  Numbers ys_{expected_.spec.dtype, expected_.bytes};
  double rtol_ = rule_.tolerance.slack * rule_.tolerance.rtol.value_or(type_.rtol);
  double ratio_ = rule_.tolerance.matched_ratio.value_or(0.99);

  std::vector<double> excess_;  ///< Of each stretch.
  double squares_ = 0;
  double largest_ = 0;
  size_t finite_ = 0;
  size_t misplaced_specials_ = 0;
  Errors errors_;
  double atol_ = 0;
  double limit_ = 0;
};

}  // namespace

Comparison compare_standard_floats(const Rule& rule, TensorView actual, TensorView expected) {
  return StandardRule(rule, actual, expected).apply();
}

}  // namespace opsmith::sandbox
