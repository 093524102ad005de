#pragma once

#include <map>
#include <string>
#include <vector>

#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

/// Takes keys, tokens, passwords and the names of home directories out of text. Text that is JSON stays JSON.
class Redactor {
 public:
  /// Knows secrets by their form alone.
  Redactor() = default;
  /// Also knows the HOME of this environment, and those of its values whose names say that they are secret.
  explicit Redactor(const std::map<std::string, std::string>& environment);

  /// Each returns how many secrets it took out.
  size_t redact(std::string& text) const;
  size_t redact(TrainingSample& sample) const;

 private:
  void add_secret(const std::string& secret);

  std::vector<std::string> secrets_;
  std::string home_;
};

}  // namespace opsmith::trajectories
