#pragma once

#include <functional>
#include <string>

#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

/// The share by which two timed verdicts' speeds must differ for that to be more than noise.
double noise_between(const sandbox::Verdict& one, const sandbox::Verdict& other);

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

/// The cases' times as an agent reads them, the slowest against the reference first. Empty if there are none.
std::string timing_table(const sandbox::Verdict& verdict);

}  // namespace opsmith::daemon
