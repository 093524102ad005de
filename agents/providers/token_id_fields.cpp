#include "agents/providers/token_id_fields.hpp"

#include <re2/re2.h>

#include <array>
#include <utility>

#include "base/log.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

/// vLLM reads the first two, and SGLang all or, in earlier versions, all but the second. Each passes over the rest.
constexpr std::array kTokenIdFields{"logprobs", "return_token_ids", "return_prompt_token_ids", "return_meta_info"};

}  // namespace

void TokenIdFields::add_to(Json& request) {
  sent_.clear();
  for (const char* name : kTokenIdFields) {
    if (suspected_.contains(name) || refused_.contains(name)) continue;
    request[name] = true;
    sent_.insert(name);
  }
  if (needs_whole_replies_ && !sent_.empty()) {
    request.erase("stream");
    request.erase("stream_options");
  }
  sent_a_stream_ = base::member(request, "stream") == true;
}

bool TokenIdFields::learn_from(const Fault& fault) {
  static const RE2 kOfStreaming(R"((?i)(\b(with|when|in|for)|\+) stream)");
  if (fault.kind != Fault::Kind::bad_request && fault.status != 500) return false;
  std::set<std::string> named;
  for (const std::string& name : sent_) {
    if (RE2::PartialMatch(fault.text, "\\b" + name + "\\b")) named.insert(name);
  }
  if (named.empty()) return false;
  if (sent_a_stream_ && RE2::PartialMatch(fault.text, kOfStreaming) && !std::exchange(needs_whole_replies_, true))
    return true;
  suspected_.merge(named);
  return true;
}

bool TokenIdFields::try_without(const Fault& fault) {
  const bool may_be_the_cause = fault.kind == Fault::Kind::bad_request && !sent_.empty() && !has_replied_;
  may_be_the_cause ? suspected_.insert(sent_.begin(), sent_.end()) : suspected_.clear();
  return may_be_the_cause;
}

void TokenIdFields::note_reply(bool lost_ids) {
  has_replied_ = true;
  if (!suspected_.empty()) {
    base::log(base::LogLevel::warn, "the server refuses {}, so --token-ids may record nothing",
              base::join({suspected_.begin(), suspected_.end()}, ", "));
    refused_.merge(std::exchange(suspected_, {}));
  }
  // A tool-call parser may swallow a stream's ids along with its markup.
  needs_whole_replies_ |= lost_ids;
}

}  // namespace opsmith::agents
