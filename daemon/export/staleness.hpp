#pragma once

#include <map>

#include "base/sqlite.hpp"
#include "daemon/store/criteria.hpp"

namespace opsmith::daemon {

/// Tells which of a store's attempts have been overtaken by a change to their operator, or to its criteria.
class Staleness {
 public:
  /// A store from before format 4 does not say where its operators are, so they are looked for in `benchmark`.
  Staleness(base::Database& state, fs::path benchmark) : state_(state), benchmark_(std::move(benchmark)) {}

  /// Why the attempt's verdict no longer holds, or empty.
  std::string of(int64_t attempt);

 private:
  struct Current {
    std::string fingerprint;
    std::optional<Criteria> criteria;
  };

  Current read_current(const std::string& key, int level);

  base::Database& state_;
  fs::path benchmark_;
  std::map<std::string, Current> by_operator_;
};

}  // namespace opsmith::daemon
