#pragma once

#include <string>

#include "base/files.hpp"
#include "base/json.hpp"

namespace opsmith::agents {

/// The built-in agent's history. It is appended to or replaced whole, and never edited, because providers bind
/// thinking signatures and caches to all that came before.
class Conversation {
 public:
  /// Goes on with the one in the file, if there is one. Calls that have no result there are answered as interrupted.
  explicit Conversation(fs::path file);

  const Json& messages() const { return messages_; }
  /// Starts a round, or goes on with one.
  void add_prompt(const std::string& prompt);
  void add(const char* role, const Json& blocks);
  void save() const;

  /// As plain text of about `bytes` at most. Older messages are cut shorter, and then left out.
  std::string transcript(size_t bytes) const;
  /// Replaces all by one message: the first prompt, the notes, and the latest prompt.
  void restart_from(const std::string& notes);

 private:
  fs::path file_;
  std::string first_prompt_;
  std::string latest_prompt_;
  Json messages_ = Json::array();
};

}  // namespace opsmith::agents
