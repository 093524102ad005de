#pragma once

#include "base/json.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

/// Only a round's verdict has its estimate's timeline, which would swell every list of verdicts and an agent's context.
inline OrderedJson round_verdict_json(const sandbox::Verdict& verdict) {
  OrderedJson json = to_json(verdict);
  if (verdict.estimate && verdict.estimate->timeline)
    json["estimate"]["timeline"] = to_json(*verdict.estimate->timeline);
  return json;
}

}  // namespace opsmith::daemon
