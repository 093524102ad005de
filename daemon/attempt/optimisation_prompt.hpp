#pragma once

#include <string>

#include "sandbox/judge/judge.hpp"

// What an agent is told at the start of an optimisation round, beside the feedback.
namespace opsmith::daemon {

/// The skill pack for what holds this pass back, or the general one.
std::string skill_for_bottleneck(const sandbox::Verdict& best);

/// What holds it back, less the advice that `feedback` gives already. It may be empty.
std::string describe_bottleneck(const sandbox::Verdict& best, const std::string& feedback);

/// An entry for the list of earlier rounds: what this one changed in the best version, and what that gained.
std::string describe_optimisation_round(int number, const sandbox::Judge::Judgement& best_before,
                                        const sandbox::Judge::Judgement& left, bool is_kept);

}  // namespace opsmith::daemon
