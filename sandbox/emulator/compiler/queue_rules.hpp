// A queue of depth 0 has only the in-place forms of its calls, and any other queue only the rest.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace opsmith::emulator {

// Goes by the symbols of a module, whose template arguments show the depth.
class QueueRules {
 public:
  void add_symbol(std::string_view symbol);
  // Why the function of this symbol and plain name cannot be called, or nothing if it can.
  std::string objection_to(std::string_view symbol, std::string_view name) const;

 private:
  std::set<std::string> queues_;  // those that InitBuffer sets up, since a TBuf has the same calls and no such rule
};

}  // namespace opsmith::emulator
