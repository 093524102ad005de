#pragma once

#include <map>

#include "base/json.hpp"
#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

/// What a set of trajectories is made of.
class Statistics {
 public:
  void add(const TrainingSample& sample);

  OrderedJson json() const;
  std::string text() const;

 private:
  /// How often each value occurs.
  using Histogram = std::map<size_t, size_t>;

  size_t samples_ = 0;
  size_t replies_ = 0;
  size_t reasoned_ = 0;
  Histogram messages_;
  Histogram tokens_;
  std::map<std::string, size_t> calls_;
};

}  // namespace opsmith::trajectories
