#include "trajectories/samples/passing_samples.hpp"

#include <algorithm>

#include "trajectories/samples/samples_of_log.hpp"
#include "trajectories/samples/try_results.hpp"
#include "trajectories/samples/turn.hpp"
#include "trajectories/wire/chat_messages.hpp"

namespace opsmith::trajectories {
namespace {

bool is_of_an_agent(const ExchangeLog::Entry& entry) {
  return entry.caller.purpose == "main" || entry.caller.purpose == "subagent";
}

bool makes_calls(const ExchangeLog& log, const ExchangeLog::Entry& answered) {
  return !read_turn(log.values.at(answered.reply)).messages[0].calls.empty();
}

bool ends_in_words(const ExchangeLog& log, const ExchangeLog::Entry& last) {
  return last.caller.purpose == "main" && last.reply != 0 && !makes_calls(log, last);
}

/// Nothing shows how much of such a call was run, so no sample ends there.
bool follows_an_interrupted_call(const ExchangeLog& log, const ExchangeLog::Entry& entry) {
  if (entry.history == 0) return false;
  const Turn latest = read_turn(log.values.at(log.histories.at(entry.history).message));
  return std::ranges::any_of(latest.messages,
                             [](const Message& message) { return message.content.ends_with(kInterruptedCall); });
}

/// A request that was made while the workspace held what passed: the first after the try, or else the latest. The main
/// agent's is better, since it would otherwise be left waiting for a sub-agent.
std::optional<size_t> find_cut(const ExchangeLog& log, const PassingRound& round) {
  const auto rank = [&](size_t index) {
    const ExchangeLog::Entry& entry = log.entries[index];
    const bool follows_the_try = round.was_changed && round.tried_ms > 0 && entry.started_ms >= round.tried_ms;
    const auto place = static_cast<int64_t>(index);
    return std::tuple(follows_the_try, entry.caller.purpose == "main", follows_the_try ? -place : place);
  };
  std::optional<size_t> cut;
  for (size_t index = 0; index < log.entries.size(); ++index) {
    const ExchangeLog::Entry& entry = log.entries[index];
    if (!is_of_an_agent(entry) || entry.sources != round.sources || follows_an_interrupted_call(log, entry)) continue;
    if (!cut || rank(index) > rank(*cut)) cut = index;
  }
  return cut;
}

/// Drops all that followed that request, and answers it with the stand-in.
void cut_at(ExchangeLog& log, size_t index) {
  constexpr int64_t kUnusedValue = -1;
  log.entries.resize(index + 1);
  log.values[kUnusedValue] = base::dump(Json{{"role", "assistant"}, {"content", kStandInEnding}});
  log.entries.back().reply = kUnusedValue;
  log.entries.back().envelope.clear();
}

/// The stand-in stays only after a tool's result. A prompt that the model did not answer goes with it.
void trim_ending(Segments& thread) {
  std::vector<Message>& messages = thread.back().messages;
  Message ending = std::move(messages.back());
  messages.pop_back();
  while (!messages.empty() && messages.back().role == Role::user) messages.pop_back();
  if (messages.empty() || messages.back().role == Role::system) return thread.pop_back();
  thread.back().has_stand_in_ending = messages.back().role == Role::tool;
  if (thread.back().has_stand_in_ending) messages.push_back(std::move(ending));
}

/// Whether it left other sources than those that passed. A sub-agent that changed none may only have read them.
bool leaves_another_kernel(const TrainingSample& sample, const std::string& before, const std::string& after,
                           const PassingRound& round) {
  return after != round.sources && (after != before || (!sample.is_sub_agent && after != round.no_sources));
}

bool ends_in_another_kernel(const ExchangeLog& log, const Segments& thread, const PassingRound& round) {
  const auto after = log.entries.begin() + static_cast<ptrdiff_t>(thread.back().last_entry) + 1;
  const auto next = std::find_if(after, log.entries.end(), is_of_an_agent);
  if (next == log.entries.end()) return false;
  // Without digests, all that is known is that the pass came in the last session.
  if (next->sources.empty()) return thread.back().session != log.entries.back().caller.session;
  return leaves_another_kernel(thread.back(), log.entries[thread.front().first_entry].sources, next->sources, round);
}

/// The same for a part before its thread's last. It goes by the replies that the part shows, since the one before a
/// compaction gives way to the summary, and may open the next part.
bool part_ends_in_another_kernel(const ExchangeLog& log, const TrainingSample& part, const PassingRound& round) {
  const auto is_own = [&](const ExchangeLog::Entry& entry) {
    return entry.caller.agent == part.agent && (is_of_an_agent(entry) || entry.caller.purpose == "compaction");
  };
  const auto is_shown = [&](const ExchangeLog::Entry& entry) {
    return entry.reply != 0 && is_of_an_agent(entry) && is_own(entry) &&
           std::ranges::count(part.messages, entry.ended_ms, &Message::at_ms) > 0;
  };
  const auto end = log.entries.begin() + static_cast<ptrdiff_t>(part.last_entry) + 1;
  const auto first = std::find_if(log.entries.begin(), end, is_shown);
  if (first == end) return false;
  const auto last = std::find_if(std::make_reverse_iterator(end), log.entries.rend(), is_shown);
  const auto next = std::find_if(last.base(), log.entries.end(), is_own);
  if (next == log.entries.end() || next->sources.empty()) return true;  // Nothing vouches for it.
  return leaves_another_kernel(part, first->sources, next->sources, round);
}

/// Whether a call of the reply that last changed the sources is in none of the samples, and was not made again. An
/// agent that is cut off in a call may lose it, and find the work done when it is resumed.
bool lacks_the_last_change(const ExchangeLog& log, const std::vector<TrainingSample>& samples,
                           const PassingRound& round) {
  const auto change = std::find_if(log.entries.rbegin(), log.entries.rend(), [&](const ExchangeLog::Entry& entry) {
    return is_of_an_agent(entry) && entry.reply != 0 && entry.sources != round.sources;
  });
  if (change == log.entries.rend() || change->sources.empty()) return false;
  std::vector<ToolCall> missing = read_turn(log.values.at(change->reply)).messages[0].calls;
  for (const TrainingSample& sample : samples) {
    for (const Message& message : sample.messages) {
      if (message.at_ms < change->ended_ms) continue;
      for (const ToolCall& shown : message.calls) {
        std::erase_if(missing, [&](const ToolCall& call) {
          return call.name == shown.name && call.arguments == shown.arguments;
        });
      }
    }
  }
  return !missing.empty();
}

}  // namespace

AttemptSamples passing_samples(ExchangeLog log, const PassingRound& round, bool takes_unfinished) {
  const auto last = std::find_if(log.entries.rbegin(), log.entries.rend(), is_of_an_agent);
  if (last == log.entries.rend()) return {};
  std::optional<size_t> cut;
  if (round.was_changed || !ends_in_words(log, *last)) {
    // A recording from before format 4 has no digests, but may show where the sources stood.
    const std::optional<size_t> shown = round.was_changed
                                            ? find_passing_try(log, round.started_ms, round.follows_a_pass)
                                        : last->reply == 0 ? std::optional<size_t>(log.entries.rend() - last - 1)
                                                           : std::nullopt;
    if (shown && log.entries[*shown].sources.empty()) log.entries[*shown].sources = round.sources;
    cut = find_cut(log, round);
    if (!cut && round.was_changed) return {.with_another_kernel = samples_of(log).size()};
    if (cut) cut_at(log, *cut);
  }

  AttemptSamples result;
  result.samples = samples_of(log, [&](Segments& thread) {
    const size_t last_entry = thread.back().last_entry;
    if (last_entry == cut) {
      trim_ending(thread);
    } else if (ends_in_another_kernel(log, thread, round)) {
      result.with_another_kernel += std::exchange(thread, {}).size();
    } else if (!takes_unfinished && !thread.back().messages.back().calls.empty()) {
      result.unfinished += std::exchange(thread, {}).size();
    }
    result.with_another_kernel += std::erase_if(thread, [&](const TrainingSample& part) {
      return part.last_entry != last_entry && part_ends_in_another_kernel(log, part, round);
    });
  });
  if (lacks_the_last_change(log, result.samples, round))
    result.with_another_kernel += std::exchange(result.samples, {}).size();
  return result;
}

}  // namespace opsmith::trajectories
