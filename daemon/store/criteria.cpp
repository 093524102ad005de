#include "daemon/store/criteria.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::daemon {

Criteria Criteria::of(const sandbox::Verdict& verdict) {
  const bool is_shrunk = std::ranges::any_of(
      verdict.notes, [](const std::string& note) { return note.starts_with("the sizes were shrunk"); });
  return {verdict.precision_rule, verdict.checks, verdict.soc, verdict.language,
          is_shrunk ? Sizes::shrunk : Sizes::either};
}

std::string Criteria::flags_unlike(const Criteria& other) const {
  std::vector<std::string> flags;
  if (precision_rule != other.precision_rule) flags.push_back("--precision " + precision_rule);
  if (checks != other.checks) flags.push_back("--checks " + name_of(checks));
  if (soc != other.soc && !soc.empty() && !other.soc.empty()) flags.push_back("--soc " + soc);
  if (language != other.language && !language.empty() && !other.language.empty())
    flags.push_back("--language " + language);
  if (sizes != other.sizes && sizes != Sizes::either && other.sizes != Sizes::either)
    flags.emplace_back(sizes == Sizes::full ? "--full-sizes" : "shrunk sizes");
  return base::join(flags, " ");
}

bool passed_by_slowness(const sandbox::Verdict& verdict) {
  return verdict.passed() && std::ranges::any_of(verdict.skips, [](const sandbox::CaseFinding& skip) {
           return base::contains(skip.message, "the launch is too big to emulate in time");
         });
}

}  // namespace opsmith::daemon
