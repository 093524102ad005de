#include "sandbox/candidates/build_steps.hpp"

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/compile_errors.hpp"

namespace opsmith::sandbox {

std::string digest_of(const Candidate& files) {
  std::string sum;
  for (const auto& [name, content] : files) sum = base::digest({sum, name, content});
  return sum;
}

void reject_unless_built(const Outcome& outcome, const std::string& what, const fs::path& folder) {
  base::log(base::LogLevel::debug, "build of {}: the tool {}", what, outcome.describe_end());
  if (outcome.succeeded()) return;
  constexpr int kMibForAnyBuild = 256;
  const bool may_blame_the_machine = !shows_a_mistake(outcome.output);
  if (outcome.end == Outcome::End::out_of_disk
          ? outcome.code < kMibForAnyBuild
          : may_blame_the_machine && base::contains(outcome.output, "No space left on device"))
    throw base::Error("the disk is full");
  if (outcome.was_killed() || (outcome.end == Outcome::End::exited && blames_a_killed_child(outcome.output))) {
    throw base::Error("the compiler was killed on {}; the machine may be out of memory", what);
  }
  static const RE2 kBuildToolChatter(R"((?m)^(\[ *\d+%\]|-- |g?make(\[\d+\])?: ).*\n)", RE2::Latin1);
  std::string log = base::replace_all(base::printable(outcome.output), folder.native() + '/', "");
  RE2::GlobalReplace(&log, kBuildToolChatter, "");
  const std::string first_error = base::headline(log.substr(std::min(log.find("error:"), log.size())), base::kKiB);
  if (may_blame_the_machine && RE2::PartialMatch(log, "^fatal error: .*(AST file|precompiled header)")) {
    throw base::Error("the cached precompiled header no longer fits PyTorch; delete pytorch/ in opsmith's cache: {}",
                      first_error);
  }
  if (base::contains(first_error, kBeyondTheEmulator)) throw Rejection(Status::unsupported, independent_errors(log));
  if (outcome.end == Outcome::End::exited && !log.empty())
    throw Rejection(Status::compile_error, independent_errors(log));
  throw Rejection(Status::compile_error,
                  fmt::format("the compiler {} on {}\n{}", outcome.describe_end(), what, outcome.output));
}

}  // namespace opsmith::sandbox
