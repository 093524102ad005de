#include "skills/diagnosis/secrets.hpp"

#include <fmt/core.h>

#include "base/secrets.hpp"
#include "skills/diagnosis/pattern.hpp"

namespace opsmith::skills {

std::string without_secrets(std::string text) {
  // A case can spare a word that a training set would miss, so here a value need not look like a secret.
  static const Pattern kAssigned(fmt::format(R"(((?:{}|--token|["']token){}){})", base::kNameOfASecret,
                                             R"((?:\\?["'])? ?[:=] ?(?:\\?["'])?)",
                                             R"([^\s"'\\,;&<>(){}\[\]$:=]{6,})"));
  static const Pattern kAfterAFlag(R"((--(?:api-key|token|password) +)[^\s"'$-][^\s"']{5,})");
  static const std::string kWithoutTheValue = fmt::format(R"(\1{})", base::kRedacted);
  base::TextRewriter rewriter(std::move(text));
  base::redact_secrets(rewriter);
  text = kAssigned.replace_in(std::move(rewriter).finish(), kWithoutTheValue.c_str());
  return kAfterAFlag.replace_in(std::move(text), kWithoutTheValue.c_str());
}

}  // namespace opsmith::skills
