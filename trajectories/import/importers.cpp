#include "trajectories/import/importers.hpp"

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/import/task_info.hpp"
#include "trajectories/wire/chat_messages.hpp"

namespace opsmith::trajectories {

Json parse_foreign_json(std::string_view text, const std::string& what) {
  static const RE2 kEscape(R"((?i)(\\ud[89ab]..\\ud[c-f]..|\\[^u])|\\ud[89a-f]..)", RE2::Latin1);
  try {
    return base::parse_json(text, what);
  } catch (const base::Error&) {
    std::string mended(text);
    RE2::GlobalReplace(&mended, kEscape, R"(\1)");
    return base::parse_json(mended, what);
  }
}

void name_after_task(ImportedSession& session, const Json& messages) {
  for (const Json& message : messages) {
    if (!session.operator_name.empty()) return;
    if (base::text_member(message, "role") != "user") continue;
    const TaskInfo words = TaskInfo::in(joined_blocks(base::member(message, "content"), "text"));
    session.operator_name = words.operator_name;
    session.level = words.level;
    session.benchmark = words.benchmark;
  }
}

}  // namespace opsmith::trajectories
