#include "trajectories/samples/try_results.hpp"

#include <re2/re2.h>

#include <set>

#include "base/text.hpp"
#include "trajectories/samples/threads.hpp"

namespace opsmith::trajectories {
namespace {

/// The results that a request brings, each with its call, in the order of the calls.
std::vector<std::pair<const ToolCall*, std::string_view>> latest_results(const ExchangeLog& log, Turns& turns,
                                                                         int64_t history) {
  std::map<std::string_view, std::string_view> by_id;
  for (; history != 0 && turns.at(history).role != Role::assistant; history = log.histories.at(history).previous) {
    for (const Message& message : turns.at(history).messages) by_id[message.call_id] = message.content;
  }
  std::vector<std::pair<const ToolCall*, std::string_view>> results;
  if (history == 0) return results;
  const std::vector<ToolCall>& calls = turns.at(history).messages[0].calls;
  results.reserve(calls.size());
  for (const ToolCall& call : calls) results.emplace_back(&call, by_id[call.id]);
  return results;
}

}  // namespace

std::optional<size_t> find_passing_try(const ExchangeLog& log, int64_t from_ms, bool must_be_alone) {
  static const RE2 kEndsInTry(R"(opsmith try(?: 2>&1)?(?: *\| *(?:head|tail)[ \w-]*)?\s*$)");
  static const RE2 kLastStatus(R"((?sm).*^([A-Z_]+) \(backend: )");
  Turns turns(log);
  std::optional<size_t> found;
  std::set<std::string_view> may_have_passed;
  for (size_t index = 0; index < log.entries.size(); ++index) {
    if (log.entries[index].started_ms < from_ms) continue;
    const auto results = latest_results(log, turns, log.entries[index].history);
    for (const auto& [call, result] : results) {
      const std::string command = base::text_member(Json::parse(call->arguments, nullptr, false), "command");
      if (!base::contains(command, "opsmith try")) continue;
      std::string status;
      RE2::PartialMatch({result.data(), result.size()}, kLastStatus, &status);
      const bool has_failed = !status.empty() && status != "PASSED";
      if (has_failed || !may_have_passed.insert(call->id).second) continue;
      const bool came_last = call == results.back().first && RE2::PartialMatch(command, kEndsInTry);
      found = status == "PASSED" && came_last ? std::optional(index) : std::nullopt;
    }
  }
  return must_be_alone && may_have_passed.size() > 1 ? std::nullopt : found;
}

}  // namespace opsmith::trajectories
