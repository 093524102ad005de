#include "trajectories/wire/sampled_tokens.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

namespace opsmith::trajectories {

using base::array_member;
using base::member;

void TokenCollector::read(const Json& chunk, const Json& choice) {
  // vLLM has the prompt beside the choices, and SGLang within each.
  for (const Json* holder : {&chunk, &choice}) {
    if (!prompt_.empty()) break;
    for (const Json& id : array_member(*holder, "prompt_token_ids")) add_id(id, prompt_);
  }
  if (const Json& entries = array_member(member(choice, "meta_info"), "output_token_logprobs"); !entries.empty()) {
    for (const Json& entry : entries) {
      const bool is_pair = entry.is_array() && entry.size() >= 2;
      add_logprob(is_pair ? entry[0] : Json());
      add_id(is_pair ? entry[1] : Json(), reply_);
    }
    return;
  }
  const Json& ids = array_member(choice, "token_ids");
  for (const Json& id : ids.empty() ? array_member(choice, "response_token_ids") : ids) add_id(id, reply_);
  for (const Json& entry : array_member(member(choice, "logprobs"), "content")) add_logprob(member(entry, "logprob"));
}

void TokenCollector::add_id(const Json& id, std::vector<uint32_t>& ids) {
  const bool is_an_id = id.is_number_unsigned() && id.get<uint64_t>() <= UINT32_MAX;
  has_bad_id_ |= !is_an_id;
  ids.push_back(is_an_id ? id.get<uint32_t>() : 0);
}

// Servers compute them in single precision, so nothing is lost.
void TokenCollector::add_logprob(const Json& logprob) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  has_bad_logprob_ |= !logprob.is_number();
  if (logprob.is_number())
    logprobs_.push_back(static_cast<float>(std::clamp(logprob.get<double>(), -kLargest, kLargest)));
}

std::optional<SampledTokens> TokenCollector::whole(int64_t counted) const {
  if (has_bad_id_ || prompt_.empty() || reply_.empty() || (counted > 0 && counted != std::ssize(reply_)))
    return std::nullopt;
  SampledTokens tokens{prompt_, prompt_.size()};
  tokens.ids.insert(tokens.ids.end(), reply_.begin(), reply_.end());
  if (!has_bad_logprob_ && logprobs_.size() == reply_.size()) tokens.logprobs = logprobs_;
  return tokens;
}

}  // namespace opsmith::trajectories
