#pragma once

#include <functional>
#include <string>

#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

/// Whether `challenger` should take the place of `best`. Among passes, only one that is checked as well and is faster
/// beyond the noise does, and no estimate beats a measurement. Among failures, one that got as far does.
bool improves_on(const sandbox::Verdict& challenger, const sandbox::Verdict& best);

/// Whether both are passes on the same cases and chip, and `one` is faster by more than its figure may be off: beyond
/// the noise of a measurement, or the error of an estimate.
bool is_surely_faster(const sandbox::Verdict& one, const sandbox::Verdict& other);

/// Whether its estimate is so near the floor that nothing is left to gain.
bool is_at_its_floor(const sandbox::Verdict& verdict);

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

/// In a few words, such as "the estimate went from 80.0 us to 41.2 us".
std::string describe_gain(const sandbox::Verdict& after, const sandbox::Verdict& before);

}  // namespace opsmith::daemon
