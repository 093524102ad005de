#pragma once

#include "agents/profiles/profile.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "sandbox/installation.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::agents {

/// What the text mode tells a model in its first turn, for whoever asks the model themselves.
class TextPrompts {
 public:
  TextPrompts(const sandbox::Installation& installation, sandbox::Language language);

  std::string system() const;
  std::string task(const sandbox::Operator& op) const;

 private:
  Profile profile_;
  Profile::Values values_;
};

}  // namespace opsmith::agents
