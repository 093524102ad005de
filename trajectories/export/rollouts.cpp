#include "trajectories/export/rollouts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "base/text.hpp"
#include "trajectories/export/format.hpp"
#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories {
namespace {

std::string sequence_json(const TokenSequence& sequence) {
  const size_t prompt_length = sequence.replies[0].start;
  const std::span ids(sequence.ids);
  std::vector<int> mask(ids.size() - prompt_length);
  std::vector<float> logprobs(mask.size());
  OrderedJson replies = OrderedJson::array();
  for (const TokenSequence::Reply& reply : sequence.replies) {
    const size_t start = reply.start - prompt_length;
    std::ranges::fill(std::span(mask).subspan(start, reply.end - reply.start), 1);
    std::ranges::copy(reply.logprobs, std::span(logprobs).subspan(start).begin());
    replies.push_back({{"start", start}, {"end", reply.end - prompt_length}, {"at_ms", reply.at_ms}});
  }
  return fmt::format(
      R"({{"model": {}, "sampling": {}, "replies": {}, "prompt_ids": [{}], "response_ids": [{}], "loss_mask": [{}], )"
      R"("logprobs": {}}})",
      quoted_json(sequence.model), sequence.sampling.empty() ? "{}" : sequence.sampling, base::dump(replies),
      fmt::join(ids.first(prompt_length), ","), fmt::join(ids.subspan(prompt_length), ","), fmt::join(mask, ","),
      sequence.replies[0].logprobs.empty() ? "null" : base::dump(Json(logprobs)));
}

void append_trace(std::string& row, const Trace& trace) {
  const TrainingSample& sample = trace.sample;
  append_quoted(row += R"({"thread": )", sample.suffix);
  append_chat_members(row += ", ", sample);
  std::vector<int> mask;
  for (const Message* message : in_order_of_calls(sample))
    mask.push_back(message->role == Role::assistant && !message->is_copied && message->at_ms != 0 ? 1 : 0);
  std::vector<std::string> sequences;
  std::ranges::transform(trace.sequences, std::back_inserter(sequences), sequence_json);
  row += fmt::format(R"(, "loss_mask": [{}], "replies_without_tokens": {}, "sequences": [{}]}})", fmt::join(mask, ","),
                     trace.replies_without_tokens, base::join(sequences, ", "));
}

}  // namespace

std::string rollout_row(const OrderedJson& head, const std::vector<Trace>& traces) {
  std::string row = base::dump(head);
  row.back() = ',';
  row += R"( "conversations": [)";
  for (const Trace& trace : traces) append_trace(row += row.back() == '[' ? "" : ", ", trace);
  return row += "]}";
}

}  // namespace opsmith::trajectories
