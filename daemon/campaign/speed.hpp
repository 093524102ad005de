#pragma once

#include <string>

#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

/// The share by which two timed verdicts' speeds must differ for that to be more than noise.
double noise_between(const sandbox::Verdict& one, const sandbox::Verdict& other);

/// Whether `challenger` should take the place of `best`. Among passes, only one that is faster beyond the noise does;
/// among failures, one that got as far.
bool improves_on(const sandbox::Verdict& challenger, const sandbox::Verdict& best);

/// The cases' times as an agent reads them, the slowest against the reference first. Empty if there are none.
std::string timing_table(const sandbox::Verdict& verdict);

}  // namespace opsmith::daemon
