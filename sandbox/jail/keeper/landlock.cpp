#include "sandbox/jail/keeper/landlock.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>

#include "base/fd.hpp"

namespace opsmith::sandbox::keeper {
namespace {

constexpr uint64_t kExecute = 1 << 0;
constexpr uint64_t kWriteFile = 1 << 1;
constexpr uint64_t kReadFile = 1 << 2;
constexpr uint64_t kReadFolder = 1 << 3;
constexpr uint64_t kAllOfVersion1 = (1 << 13) - 1;
constexpr uint64_t kMove = 1 << 13;
constexpr uint64_t kTruncate = 1 << 14;
constexpr uint64_t kConnect = 1 << 16;
constexpr uint64_t kOfFiles = kExecute | kWriteFile | kReadFile | kTruncate | kConnect;
constexpr uint64_t kSignalsAndAbstractSockets = 3;

struct Ruleset {
  uint64_t files;
  uint64_t network;
  uint64_t scopes;
};

struct [[gnu::packed]] PathRule {
  uint64_t rights;
  int32_t fd;
};

bool allow(const base::Fd& ruleset, const std::vector<std::string>& paths, uint64_t rights) {
  constexpr int kPathBeneath = 1;
  for (const std::string& path : paths) {
    const base::Fd file(::open(path.c_str(), O_PATH | O_CLOEXEC));
    struct stat status = {};
    if (!file || ::fstat(file.get(), &status) != 0) continue;
    const PathRule rule{S_ISDIR(status.st_mode) ? rights : rights & kOfFiles, file.get()};
    if (::syscall(kLandlockAddRule, ruleset.get(), kPathBeneath, &rule, 0) != 0) return false;
  }
  return true;
}

}  // namespace

bool restrict_paths(const PathRules& rules) {
  const int version = landlock_version();
  const uint64_t connect = version >= kLandlockWithSockets && !rules.allows_any_socket ? kConnect : 0;
  const Ruleset handled{
      kAllOfVersion1 | (version >= 2 ? kMove : 0) | (version >= kLandlockWithTruncate ? kTruncate : 0) | connect, 0,
      version >= kLandlockWithScopes ? kSignalsAndAbstractSockets : 0};
  const base::Fd ruleset(static_cast<int>(::syscall(kLandlockCreateRuleset, &handled, sizeof(handled), 0)));
  return ruleset && allow(ruleset, rules.listable, kReadFolder) &&
         allow(ruleset, rules.readable, kExecute | kReadFile | kReadFolder | connect) &&
         allow(ruleset, rules.writable, handled.files) && ::syscall(kLandlockRestrictSelf, ruleset.get(), 0) == 0;
}

}  // namespace opsmith::sandbox::keeper
