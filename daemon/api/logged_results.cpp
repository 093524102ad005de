#include "daemon/api/logged_results.hpp"

#include <algorithm>
#include <fstream>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "trajectories/wire/chat_messages.hpp"

namespace opsmith::daemon {
namespace {

constexpr uintmax_t kLogBytesRead = 4 * base::kMiB;

/// The built-in agent prints its replies, and lists of results. Claude Code wraps each message in an event.
Json blocks_of_line(const std::string& line) try {
  Json event = base::parse_json(line, "an event");
  if (event.is_array()) return event;
  return base::array_member(event.contains("message") ? event.at("message") : event, "content");
} catch (const base::Error&) {
  return Json::array();  // Other output, or a line that is still being written.
}

}  // namespace

std::map<std::string, trajectories::Message> logged_results(const fs::path& log, const std::set<std::string>& calls) {
  std::map<std::string, trajectories::Message> results;
  std::error_code is_no_file;
  const uintmax_t size = fs::file_size(log, is_no_file);
  if (is_no_file || calls.empty()) return results;
  std::ifstream file(log, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(size - std::min(size, kLogBytesRead)));
  for (std::string line; std::getline(file, line);) {
    if (std::ranges::none_of(calls, [&](const std::string& id) { return base::contains(line, id); })) continue;
    for (const Json& block : blocks_of_line(line)) {
      const std::string type = base::text_member(block, "type");
      // Some servers give a call the id of an earlier one.
      if (type == "tool_use") results.erase(base::text_member(block, "id"));
      const std::string id = base::text_member(block, "tool_use_id");
      if (type != "tool_result" || !calls.contains(id)) continue;
      results[id] = {.role = trajectories::Role::tool,
                     .content = trajectories::tool_result_text(base::member(block, "content")),
                     .call_id = id};
    }
  }
  return results;
}

}  // namespace opsmith::daemon
