#include <fstream>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "trajectories/import/importers.hpp"
#include "trajectories/samples/sample.hpp"
#include "trajectories/samples/turn.hpp"
#include "trajectories/wire/chat_messages.hpp"

namespace opsmith::trajectories {
namespace {

constexpr std::string_view kAsksForASummary = "Your task is to create a detailed summary of the conversation";

std::string text_of_message(const Json& message) {
  return joined_blocks(base::member(message, "content"), "text");
}

/// Tells who made each request of one session. The proxy's own guess counts only where the request does not say.
class CallerFinder {
 public:
  CallerFinder(std::string session, bool has_main) : session_(std::move(session)), has_main_(has_main) {}

  Caller find(const Json& headers, const Json& request, const std::string& guess) {
    std::map<std::string, std::string> hints;
    for (const auto& [name, value] : headers.items()) {
      if (value.is_string()) hints[base::lower_case(name)] = value;
    }
    Caller caller{session_,
                  hints["x-claude-code-agent-id"],
                  hints["x-claude-code-parent-agent-id"],
                  hints["x-claude-code-agent-type"],
                  hints["x-claude-code-request-class"],
                  !hints["x-claude-code-context-compacted"].empty()};
    if (!caller.purpose.empty()) return caller;

    const Json& system = base::member(request, "system");
    const std::string system_text = joined_blocks(system, "text");
    const bool is_sub_agent = !caller.agent.empty() || base::contains(system_text, "cc_is_subagent=true") ||
                              base::contains(system_text, "You are an agent for Claude Code") ||
                              (guess == "subagent" && has_main_);
    // Those of one type share this, and are told apart by their histories.
    if (is_sub_agent && caller.agent.empty())
      caller.agent = base::digest({read_system(base::dump(system))}).substr(0, 16);
    const Json& messages = request["messages"];
    const std::string first = text_of_message(messages.front());
    caller.after_compaction = base::contains(first, kContinued) && summaries_.insert(base::digest({first})).second;
    const auto last = std::find_if(messages.rbegin(), messages.rend(),
                                   [](const Json& m) { return base::text_member(m, "role") == "user"; });
    caller.purpose = last != messages.rend() && base::contains(text_of_message(*last), kAsksForASummary) ? "compaction"
                     : guess != "main" && guess != "subagent"                                            ? "auxiliary"
                     : is_sub_agent                                                                      ? "subagent"
                                                                                                         : "main";
    return caller;
  }

 private:
  std::string session_;
  bool has_main_;
  std::set<std::string> summaries_;
};

/// Null if the column is empty.
Json json_column(const base::Statement& row, int column, const std::string& what) {
  const std::string text = row.text(column);
  return text.empty() ? Json() : parse_foreign_json(text, what);
}

base::Statement requests_of(base::Database& database, const std::string& session) {
  return database.query(
      "SELECT rowid, trace_id FROM requests WHERE api = 'messages' "
      "AND (session_id = ?1 OR session_id IS nullif(?1, '')) ORDER BY started_ms, rowid",
      session);
}

/// Throws if the table lacks a column.
base::Statement request_at(base::Database& database, int64_t rowid) {
  return database.query(
      "SELECT role_kind, headers_json, request_body_json, converted_request_json, response_body_json, status, "
      "status_code, started_ms, completed_ms, coalesce(model_mapped, model_requested) FROM requests WHERE rowid = ?",
      rowid);
}

Exchange read_exchange(base::Statement& row, CallerFinder& callers) {
  row.next();
  Json request = json_column(row, 2, "its body");
  if (request.is_null()) request = base::member(json_column(row, 3, "its body"), "body");
  if (base::array_member(request, "messages").empty()) throw base::Error("it has no messages");
  Json reply = json_column(row, 4, "its reply");
  const bool is_answered = row.text(5) == "success" && base::member(reply, "content").is_array();
  return {.caller = callers.find(json_column(row, 1, "its headers"), request, row.text(0)),
          .request = std::move(request),
          .reply = is_answered ? std::move(reply) : Json(),
          .status = static_cast<int>(row.integer(6)),
          .started_ms = row.integer(7),
          .ended_ms = row.integer(8),
          .model = row.text(9)};
}

}  // namespace

bool is_sqlite_file(const fs::path& file) {
  std::string start(15, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == "SQLite format 3";
}

void import_proxy_database(const fs::path& file, Recording& recording, const OnSession& on_session,
                           const OnWarning& on_warning) {
  base::Database database = base::Database::read_only(file);
  if (!database.query("SELECT 1 FROM pragma_table_info('requests') WHERE name = 'request_body_json'").next())
    throw base::Error("{} is no database of the old proxy's: it has no table of requests", file.native());
  base::Statement sessions = database.query(
      "SELECT coalesce(session_id, ''), min(started_ms), max(role_kind = 'main') FROM requests WHERE api = 'messages' "
      "GROUP BY 1 ORDER BY 2, 1");
  bool has_replies = false;
  while (sessions.next()) {
    const std::string id = sessions.text(0);
    ImportedSession session{.session = id.empty() ? fmt::format("at-{}", sessions.integer(1)) : id,
                            .started_ms = sessions.integer(1),
                            .weight = 1};  // What was on the wire is fuller than a transcript of it.
    CallerFinder callers(session.session, sessions.integer(2) != 0);
    Recording::Import import(recording);
    base::Statement requests = requests_of(database, id);
    while (requests.next()) {
      base::Statement row = request_at(database, requests.integer(0));
      std::optional<Exchange> exchange;
      try {
        exchange = read_exchange(row, callers);
      } catch (const base::Error& failure) {
        on_warning(fmt::format("{}: the request {} is left out: {}", file.native(), requests.text(1), failure.what()));
        continue;
      }
      const std::string& purpose = exchange->caller.purpose;
      if (purpose == "main" && session.weight == 1) name_after_task(session, exchange->request["messages"]);
      if ((purpose == "main" || purpose == "subagent") && !exchange->reply.is_null()) session.weight += 2;
      import.add(std::move(*exchange), {});
    }
    if (session.operator_name.empty())
      session.operator_name = file.stem() != "trace" ? file.stem().native() : session.session;
    if (session.weight > 1) on_session(session, import.commit(session));
    has_replies |= session.weight > 1;
  }
  if (!has_replies) on_warning(fmt::format("{} has no reply to an agent or a sub-agent", file.native()));
}

}  // namespace opsmith::trajectories
