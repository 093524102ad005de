#pragma once

#include <functional>
#include <string>

#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

/// Whether `challenger` should take the place of `best`. Among passes, only one that is faster beyond the noise does;
/// among failures, one that got as far.
bool improves_on(const sandbox::Verdict& challenger, const sandbox::Verdict& best);

/// Whether one was timed by the profiler and the other by events, so that `improves_on` cannot compare them.
bool are_timed_differently(const sandbox::Verdict& one, const sandbox::Verdict& other);

/// A pass, and the way to judge its sources again.
struct Retimable {
  sandbox::Verdict& verdict;
  std::function<sandbox::Verdict()> judge_again;
};

/// If they are timed differently, times again the one that lacks a profile and, if it still does, the other.
void time_alike(const Retimable& one, const Retimable& other);

/// The verdict as an agent reads it, with its cases' times if it has any.
std::string timed_feedback(const sandbox::Verdict& verdict);

/// The same for what an optimisation round left in the workspace, and how that compares with the best version.
std::string speed_feedback(const sandbox::Verdict& left, const sandbox::Verdict& best, bool is_best_round);

}  // namespace opsmith::daemon
