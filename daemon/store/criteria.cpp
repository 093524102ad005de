#include "daemon/store/criteria.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::daemon {

std::string Criteria::flags_unlike(const Criteria& other) const {
  std::vector<std::string> flags;
  if (precision_rule != other.precision_rule) flags.push_back("--precision " + precision_rule);
  if (checks != other.checks) flags.push_back("--checks " + name_of(checks));
  if (soc != other.soc && !soc.empty() && !other.soc.empty()) flags.push_back("--soc " + soc);
  if (language != other.language && !language.empty() && !other.language.empty())
    flags.push_back("--language " + language);
  return base::join(flags, " ");
}

bool passed_by_slowness(const sandbox::Verdict& verdict) {
  return verdict.passed() && std::ranges::any_of(verdict.skips, [](const sandbox::CaseFinding& skip) {
           return base::contains(skip.message, "the launch is too big to emulate in time");
         });
}

}  // namespace opsmith::daemon
