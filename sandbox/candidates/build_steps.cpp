#include "sandbox/candidates/build_steps.hpp"

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/headroom.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/compile_errors.hpp"
#include "sandbox/execution/cache.hpp"
#include "sandbox/execution/worker_run.hpp"

namespace opsmith::sandbox {
namespace {

std::string tidy_build_log(const Outcome& outcome, const fs::path& folder) {
  static const RE2 kBuildToolChatter(R"((?m)^(\[ *\d+%\]|-- |g?make(\[\d+\])?: ).*\n)", RE2::Latin1);
  std::string log = base::replace_all(base::printable(outcome.output), folder.native() + '/', "");
  RE2::GlobalReplace(&log, kBuildToolChatter, "");
  return log;
}

std::string first_error_in(const std::string& log) {
  return base::headline(log.substr(std::min(log.find("error:"), log.size())), base::kKiB);
}

[[noreturn]] void blame_the_candidate(const Outcome& outcome, const std::string& what, const std::string& log) {
  if (base::contains(first_error_in(log), kBeyondTheEmulator))
    throw Rejection(Status::unsupported, independent_errors(log));
  if (outcome.end == Outcome::End::exited && !log.empty())
    throw Rejection(Status::compile_error, independent_errors(log));
  throw Rejection(Status::compile_error,
                  fmt::format("the compiler {} on {}\n{}", outcome.describe_end(), what, outcome.output));
}

}  // namespace

std::string digest_of(const Candidate& files) {
  std::string sum;
  for (const auto& [name, content] : files) sum = base::digest({sum, name, content});
  return sum;
}

void reject_unless_built(const Outcome& outcome, const std::string& what, const fs::path& folder) {
  constexpr int kMibForAnyBuild = 256;
  base::log(base::LogLevel::debug, "build of {}: the tool {}", what, outcome.describe_end());
  if (outcome.succeeded()) return;
  const auto lacks_room = [](const fs::path& place) { return base::disk_state(place) != base::DiskState::roomy; };
  const bool is_disk_full = base::contains(outcome.output, "No space left on device") &&
                            (lacks_room(folder) || lacks_room(cache_root()) || lacks_room("/tmp"));
  if (outcome.end == Outcome::End::out_of_disk ? outcome.code < kMibForAnyBuild : is_disk_full)
    throw base::Error("the disk is full");
  if (outcome.was_killed() || (outcome.end == Outcome::End::exited && blames_a_killed_child(outcome.output))) {
    throw base::Error("the compiler was killed on {}; the machine may be out of memory", what);
  }
  const std::string log = tidy_build_log(outcome, folder);
  if (!shows_a_mistake(log) && RE2::PartialMatch(log, "^fatal error: .*(AST file|precompiled header)")) {
    throw base::Error("the cached precompiled header no longer fits PyTorch; delete pytorch/ in opsmith's cache: {}",
                      first_error_in(log));
  }
  blame_the_candidate(outcome, what, log);
}

void reject_unless_ran(const Outcome& outcome, const std::string& what, const fs::path& folder) {
  if (outcome.succeeded()) return;
  if (outcome.end == Outcome::End::evicted) throw base::Error("{} was ended for want of memory", what);
  require_free_disk(folder);
  blame_the_candidate(outcome, what, tidy_build_log(outcome, folder));
}

}  // namespace opsmith::sandbox
