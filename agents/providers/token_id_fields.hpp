#pragma once

#include <set>
#include <string>

#include "agents/providers/fault.hpp"
#include "base/json.hpp"

namespace opsmith::agents {

/// The fields that ask a chat completions server for token ids and log-probs, less those that it has refused.
class TokenIdFields {
 public:
  /// Also turns off the request's streaming, if this server gives the ids only with a whole reply.
  void add_to(Json& request);

  /// These two return whether the request is worth sending again. The first goes by the fields that the refusal names.
  bool learn_from(const Fault& fault);
  /// For a refusal that nothing else explains: has the request go once without the fields, to see if they are the
  /// cause.
  bool try_without(const Fault& fault);

  /// `lost_ids` if the reply came with some of its ids, and not with all.
  void note_reply(bool lost_ids);

 private:
  std::set<std::string> sent_;
  std::set<std::string> suspected_;  ///< Left out until a reply shows that this helped. A refusal may quote any field.
  std::set<std::string> refused_;
  bool sent_a_stream_ = false;
  bool needs_whole_replies_ = false;
  bool has_replied_ = false;
};

}  // namespace opsmith::agents
