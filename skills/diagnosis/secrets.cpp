#include "skills/diagnosis/secrets.hpp"

#include <array>

#include "skills/diagnosis/pattern.hpp"

namespace opsmith::skills {

std::string without_secrets(std::string text) {
  // Logs are full of TILING_KEY and num_tokens, so few names count.
  static const std::string kName =
      R"((?:(?i:(?:api|access|secret|private|auth|refresh|session)[_-]?(?:key|token)|secret|passw(?:or)?d)|_TOKEN|["'?&]token|--token))";
  // The first group is what stands before the secret, and the second what follows it.
  static const std::array kForms{
      Pattern(
          R"(()\b(?:sk-[\w-]{16,}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza)[\w-]{20,}|hf_[0-9A-Za-z]{30,})())"),
      Pattern(
          R"(()\b(?:A[KS]IA[0-9A-Z]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+|opsmith-[0-9a-f]{48}|[0-9a-f]{32}\.[0-9A-Za-z]{16}\b)())"),
      Pattern(R"(((?i:bearer|authorization: *(?:basic|token)) +)[\w.~+/-]{12,}=*())"),
      Pattern(R"((://[\w.%-]*:)[^\s/@"']+(@))"),
      Pattern(R"((PRIVATE KEY-----)(?:(?:\s|\\n)+[\w+/=]+)+())"),
      Pattern("(" + kName + R"((?:\\?["'])? ?[:=] ?(?:\\?["'])?)[^\s"'\\,;&<>(){}\[\]$:=]{6,}())"),
      Pattern(R"((--(?:api-key|token|password) +)[^\s"'$-][^\s"']{5,}())"),
  };
  for (const Pattern& form : kForms) text = form.replace_in(std::move(text), R"(\1[REDACTED]\2)");
  return text;
}

}  // namespace opsmith::skills
