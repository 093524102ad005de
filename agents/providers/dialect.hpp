#pragma once

#include <set>

#include "agents/providers/endpoint.hpp"
#include "agents/providers/fault.hpp"
#include "agents/providers/token_id_fields.hpp"
#include "base/json.hpp"

namespace opsmith::agents {

/// Stands for a reply that had no words, which strict servers refuse to find in a history.
inline constexpr const char* kNoContent = "(no content)";

/// What one endpoint needs changed in one conversation's requests, as learnt from its refusals.
class Dialect {
 public:
  /// Whether a Messages request may go as it is.
  bool is_plain() const { return output_cap_ == 0 && unsigned_before_ == 0; }

  /// Fits a request, which is in the endpoint's protocol, to the endpoint.
  void fit(Json& request, const Endpoint& endpoint);
  /// Returns whether the request that was last fitted is worth fitting and sending again.
  bool learn_from(const Fault& fault);
  /// `lost_token_ids` if the reply came with some of its ids, and not with all.
  void note_reply(bool lost_token_ids) { token_id_fields_.note_reply(lost_token_ids); }

 private:
  void fit_messages(Json& request) const;
  void fit_chat(Json& request);
  void drop_refused_fields(Json& holder, std::initializer_list<std::string_view> standard);
  bool learn_refused_fields(const Fault& fault);
  bool learn_of_the_request(const Fault& fault);

  int64_t sent_output_limit_ = 0;
  size_t sent_messages_ = 0;
  int64_t output_cap_ = 0;
  size_t unsigned_before_ = 0;  ///< Thinking in earlier messages is left out.
  /// The members of the history's replies that are not standard. Another server than their author may refuse them.
  std::set<std::string> sent_fields_;
  std::set<std::string> refused_fields_;
  TokenIdFields token_id_fields_;
  bool has_reasoned_ = false;
  bool demands_reasoning_ = false;
  bool wants_max_completion_tokens_ = false;
  bool refuses_stream_options_ = false;
};

}  // namespace opsmith::agents
