#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sandbox/compare/tensor.hpp"

namespace opsmith::sandbox {

/// Where the wrong elements are, which is the best clue to why. They are added in ascending order.
class WrongElements {
 public:
  explicit WrongElements(const TensorSpec& spec);

  void add(size_t index, double actual, double expected);
  void add(size_t index, int64_t actual, int64_t expected);

  size_t count() const { return count_; }
  std::string describe() const;

 private:
  /// Returns whether it is one of the few to show.
  bool place(size_t index);
  std::string pattern() const;
  std::string position(size_t index) const;

  const TensorSpec& spec_;
  size_t row_length_;
  size_t count_ = 0;
  size_t first_ = 0;
  size_t last_ = 0;
  size_t rows_ = 0;
  size_t first_column_ = SIZE_MAX;
  size_t last_column_ = 0;
  // A run is a series of neighbours.
  size_t runs_ = 0;
  size_t run_start_ = 0;
  size_t longest_run_ = 0;
  size_t period_ = 0;  ///< Divides the distance between the starts of any two runs.
  std::vector<std::string> examples_;
};

}  // namespace opsmith::sandbox
