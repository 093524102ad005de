#include "sandbox/emulator/compiler/queue_rules.hpp"

#include "sandbox/emulator/compiler/lines.hpp"

namespace opsmith::emulator {
namespace {

// TQueBind<source, destination, depth> is mangled as 8TQueBindILNS_9TPositionE9ELS1_9ELi2E.
std::string_view depth_in(std::string_view symbol) {
  return after(symbol, "ELi", "E");
}

std::string queue_in(std::string_view symbol) {
  return std::string(after(symbol, "9TPositionE", "E")).append(" ").append(depth_in(symbol));
}

}  // namespace

void QueueRules::add_symbol(std::string_view symbol) {
  if (symbol.starts_with("_ZN7AscendC12BufferSource10InitBufferI") && contains(symbol, "8TQueBind"))
    queues_.insert(queue_in(symbol));
}

std::string QueueRules::objection_to(std::string_view symbol, std::string_view name) const {
  const bool is_member = symbol.starts_with("_ZN7AscendC8TQueBindI") || symbol.starts_with("_ZNK7AscendC8TQueBindI");
  if (!is_member || !queues_.contains(queue_in(symbol))) return {};
  const bool has_depth = depth_in(symbol) != "0";
  const std::string call(name);
  if (is_among(name, "AllocTensor DeQue")) {
    const bool is_in_place = contains(symbol, "RNS_11LocalTensor");
    if (is_in_place && has_depth) return call + "(tensor) needs a queue of depth 0";
    if (!is_in_place && !has_depth) return "the " + call + " that returns a tensor needs a queue of depth 1 or more";
  }
  if (!has_depth && is_among(name, "HasTensorInQue GetTensorCountInQue VacantInQue HasIdleBuffer FreeAllEvent"))
    return call + " needs a queue of depth 1 or more";
  return {};
}

}  // namespace opsmith::emulator
