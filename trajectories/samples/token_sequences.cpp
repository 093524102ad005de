#include "trajectories/samples/token_sequences.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "trajectories/samples/samples_of_log.hpp"
#include "trajectories/samples/threads.hpp"

namespace opsmith::trajectories {
namespace {

// A chat template may drop earlier reasoning or respell a call, and the next prompt then has other ids.
bool prompt_continues(const TokenSequence& sequence, const SampledTokens& tokens) {
  return tokens.prompt_length >= sequence.ids.size() &&
         std::equal(sequence.ids.begin(), sequence.ids.end(), tokens.ids.begin());
}

void add_drawn_reply(Trace& trace, const ExchangeLog::Entry& entry, Draw draw) {
  if (!draw.tokens) return void(++trace.replies_without_tokens);
  SampledTokens& tokens = *draw.tokens;
  const TokenSequence* last = trace.sequences.empty() ? nullptr : &trace.sequences.back();
  const bool is_alike = last != nullptr && last->model == entry.model && last->sampling == draw.sampling &&
                        last->replies[0].logprobs.empty() == tokens.logprobs.empty();
  if (!is_alike || !prompt_continues(*last, tokens))
    trace.sequences.push_back({.model = entry.model, .sampling = std::move(draw.sampling)});
  TokenSequence& sequence = trace.sequences.back();
  sequence.replies.push_back({tokens.prompt_length, tokens.ids.size(), entry.ended_ms, std::move(tokens.logprobs)});
  sequence.ids = std::move(tokens.ids);
}

}  // namespace

std::vector<Trace> traces_of(const ExchangeLog& log, const std::function<Draw(int64_t)>& draw_of) {
  Turns turns(log);
  std::map<std::pair<const ExchangeLog::Entry*, const ExchangeLog::Entry*>, std::vector<ThreadStep>> by_ends;
  for (const Thread& thread : find_threads(log, turns)) {
    for (const std::vector<ThreadStep>& steps : thread.segments)
      by_ends[{steps.front().entry, steps.back().entry}] = steps;
  }
  std::vector<Trace> traces;
  std::set<int64_t> taken;
  for (TrainingSample& sample : samples_of(log)) {
    const std::vector<ThreadStep>& steps =
        by_ends.at({&log.entries[sample.first_entry], &log.entries[sample.last_entry]});
    Trace& trace = traces.emplace_back(Trace{std::move(sample)});
    for (const ThreadStep& step : steps) {
      if (step.has_reply && taken.insert(step.entry->id).second)
        add_drawn_reply(trace, *step.entry, draw_of(step.entry->id));
    }
  }
  return traces;
}

}  // namespace opsmith::trajectories
