#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/datasets/lines.hpp"
#include "trajectories/import/importers.hpp"
#include "trajectories/wire/chat_messages.hpp"

namespace opsmith::trajectories {
namespace {

using base::member;
using base::text_member;
using HistoryEnd = Recording::HistoryEnd;

/// A transcript has the summary, but not the words that asked for it.
constexpr const char* kStandInForSummaryRequest =
    "Summarise the conversation so far, in enough detail to go on without it.";

/// Claude Code writes UTC, but a tool that rewrote the file may have given another zone. 0 if there is no time.
int64_t time_of(const Json& row) {
  static const RE2 kTime(R"((\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,3})\d*)?([+-]\d\d:?\d\d)?)");
  std::string day;
  std::string clock;
  std::string fraction;
  std::string zone;
  if (!RE2::PartialMatch(text_member(row, "timestamp"), kTime, &day, &clock, &fraction, &zone)) return 0;
  std::tm parts = {};
  if (::strptime((day + ' ' + clock + (zone.empty() ? "Z" : zone)).c_str(), "%F %T%z", &parts) == nullptr) return 0;
  const int64_t ahead = parts.tm_gmtoff;  // timegm clears it.
  fraction.resize(3, '0');
  return (::timegm(&parts) - ahead) * 1000 + std::stoi(fraction);
}

Json as_blocks(const Json& content) {
  return content.is_string() ? Json::array({text_block(content)}) : content.is_array() ? content : Json::array();
}

/// The model's own words in the message that a compacted session starts from, or empty.
std::string summary_in(const std::string& text) {
  static const RE2 kWrapped(
      R"((?s)^[^\n]*\s*(?:<system-reminder>.*?</system-reminder>\s*)*(?:Summary:\n)?(.*?)\s*(?:\n(?:If you need specific details from before|Recent messages are preserved|(?:Please c|C)ontinue the conversation from where)|$))");
  std::string summary;
  if (text.starts_with(kContinued)) RE2::PartialMatch(text, kWrapped, &summary);
  return summary;
}

/// One session's rows, by agent. A reply has a row for each of its blocks, which are joined here.
class Rows {
 public:
  void read(const fs::path& file, const OnWarning& on_warning) {
    LineReader lines(file);
    while (const auto line = lines.next()) {
      try {
        add(parse_foreign_json(*line, "it"));
      } catch (const base::Error& failure) {
        on_warning(fmt::format("{}:{} is left out: {}", file.native(), lines.number(), failure.what()));
      }
    }
    const fs::path about = fs::path(file).replace_extension(".meta.json");
    if (!fs::exists(about) || !file.stem().native().starts_with("agent-")) return;
    types[file.stem().native().substr(6)] =
        text_member(base::parse_json(base::read_file(about), about.native()), "agentType");
  }

  std::map<std::string, std::vector<Json>> by_agent;
  std::map<std::string, std::string> types;
  /// Newer versions note each request: its system prompt and tools, and some of its messages.
  std::map<std::string, Json> noted;

 private:
  void add(Json row) {
    const std::string type = text_member(row, "type");
    if (type == "api-request-shape") noted[text_member(row, "shapeHash")] = member(row, "shape");
    if (type == "api-request-blob") noted[text_member(row, "hash")] = member(row, "message");
    if (type == "api-request") noted[text_member(row, "id")] = row;
    const std::string uuid = text_member(row, "uuid");
    if (uuid.empty() || agent_of_.contains(uuid)) return;
    std::string agent = text_member(row, "agentId");
    if (agent.empty() && member(row, "isSidechain") == true) {
      const auto parent = agent_of_.find(text_member(row, "parentUuid"));
      agent = parent == agent_of_.end() || parent->second.empty() ? uuid : parent->second;
    }
    std::vector<Json>& rows = by_agent[agent_of_[uuid] = agent];
    row.erase("toolUseResult");
    if (type == "assistant" && member(row, "message").is_object()) {
      Json& message = row["message"];
      message["content"] = as_blocks(message["content"]);
      const std::string id = text_member(message, "id");
      const auto [first, is_new] =
          replies_.try_emplace({agent, id.empty() ? uuid : id, text_member(row, "requestRef")}, rows.size());
      if (!is_new) {
        Json& whole = rows[first->second]["message"];
        message["content"].insert(message["content"].begin(), whole["content"].begin(), whole["content"].end());
        whole = std::move(message);
        row = {{"uuid", uuid}};
      }
    }
    rows.push_back(std::move(row));
  }

  std::map<std::string, std::string> agent_of_;
  std::map<std::array<std::string, 3>, size_t> replies_;
};

/// Makes one agent's requests again.
class Replay {
 public:
  Replay(Recording::Import& import, ImportedSession& session, const Rows& rows, Caller caller)
      : import_(import), session_(session), rows_(rows), caller_(std::move(caller)) {}

  void read(const Json& row) {
    const std::string type = text_member(row, "type");
    const Json& message = member(row, "message");
    at_ms_ = std::max(at_ms_, time_of(row));
    if (type == "assistant" && message.is_object() && text_member(message, "model") != "<synthetic>" &&
        member(row, "isApiErrorMessage") != true) {
      read_reply(row);
    } else if (type == "user") {
      read_users_row(row);
    } else if (type == "attachment") {
      read_attachment(row);
    }
    replies_before_[text_member(row, "uuid")] = latest_;
  }

 private:
  struct Answered {
    HistoryEnd history_end;
    Json message;
  };

  const Json& noted(const std::string& key) const {
    static const Json kNothing;
    const auto found = rows_.noted.find(key);
    return found == rows_.noted.end() ? kNothing : found->second;
  }

  void add_blocks(const char* role, const Json& blocks) {
    if (pending_.empty() || pending_.back()["role"] != role)
      pending_.push_back({{"role", role}, {"content", Json::array()}});
    pending_.back()["content"].insert(pending_.back()["content"].end(), blocks.begin(), blocks.end());
  }

  void go_on_from(const std::shared_ptr<const Answered>& reply) {
    latest_ = reply;
    pending_ = reply ? Json::array({reply->message}) : Json::array();
  }

  void read_users_row(const Json& row) {
    const Json& content = member(member(row, "message"), "content");
    const auto parent = replies_before_.find(text_member(row, "parentUuid"));
    if (member(row, "isCompactSummary") == true) {
      if (const std::string summary = summary_in(joined_blocks(content, "text")); latest_ && !summary.empty()) {
        add_blocks("user", as_blocks(kStandInForSummaryRequest));
        Caller summariser = caller_;
        summariser.purpose = "compaction";
        send(summariser, latest_->history_end, {{"content", as_blocks(summary)}, {"model", model_}});
      }
      go_on_from(nullptr);
      caller_.after_compaction = true;
    } else if (content.is_string() && parent != replies_before_.end() && parent->second != latest_) {
      go_on_from(parent->second);  // The user went back.
    }
    add_blocks("user", as_blocks(content));
  }

  void read_attachment(const Json& row) {
    for (const Json& part : base::array_member(row, "rendered"))
      add_blocks(text_member(row, "renderedRole") == "system" ? "system" : "user", as_blocks(member(part, "content")));
    const Json& attachment = member(row, "attachment");
    if (text_member(attachment, "type") != "prompt_snapshot") return;
    shape_["system"] = member(attachment, "systemPrompt");
    if (attachment.contains("tools")) shape_["tools"] = Json::array();
    for (const Json& tool : base::array_member(attachment, "tools")) shape_["tools"].push_back(member(tool, "schema"));
  }

  void read_reply(const Json& row) {
    HistoryEnd after = latest_ ? latest_->history_end : HistoryEnd();
    const Json& request = noted(text_member(row, "requestRef"));
    if (const Json& shape = noted(text_member(request, "shapeHash")); shape.is_object()) shape_ = shape;
    Json as_sent = Json::array();
    for (const Json& hash : base::array_member(request, "tail")) as_sent.push_back(noted(hash.is_string() ? hash : ""));
    if (member(request, "keep") == 0 && !as_sent.empty() && std::ranges::all_of(as_sent, &Json::is_object)) {
      pending_ = std::move(as_sent);
      after = {};
    }
    if (caller_.purpose == "main" && !latest_) name_after_task(session_, pending_);
    const Json& reply = row["message"];
    model_ = text_member(reply, "model");
    const HistoryEnd history_end = send(caller_, after, reply);
    go_on_from(std::make_shared<const Answered>(
        Answered{history_end, {{"role", "assistant"}, {"content", reply["content"]}}}));
    caller_.after_compaction = false;
    session_.weight += 2;
    if (session_.started_ms == 0 || at_ms_ < session_.started_ms) session_.started_ms = at_ms_;
  }

  HistoryEnd send(const Caller& caller, const HistoryEnd& after, const Json& reply) {
    Json request = shape_;
    request["messages"] = std::exchange(pending_, Json::array());
    return import_.add({.caller = caller,
                        .request = std::move(request),
                        .reply = reply,
                        .status = 200,
                        .started_ms = at_ms_,
                        .ended_ms = at_ms_,
                        .model = model_},
                       after);
  }

  Recording::Import& import_;
  ImportedSession& session_;
  const Rows& rows_;
  Caller caller_;
  Json shape_ = Json::object();
  Json pending_ = Json::array();  ///< The latest reply, and what has come since.
  std::shared_ptr<const Answered> latest_;
  std::map<std::string, std::shared_ptr<const Answered>> replies_before_;
  std::string model_;
  int64_t at_ms_ = 0;
};

}  // namespace

std::string session_of_transcript(const fs::path& file) {
  constexpr size_t kLinesLookedAt = 1000;
  LineReader lines(file);
  for (auto line = lines.next(); line && lines.number() <= kLinesLookedAt; line = lines.next()) {
    if (!base::contains(*line, R"("sessionId")")) continue;
    try {
      const Json row = parse_foreign_json(*line, "a line");
      if (row.contains("uuid") && !text_member(row, "sessionId").empty()) return row["sessionId"];
    } catch (const base::Error&) {
      continue;  // It is reported when the file is read.
    }
  }
  return "";
}

void import_transcripts(const std::string& session_id, const std::vector<fs::path>& files, Recording& recording,
                        const OnSession& on_session, const OnWarning& on_warning) {
  static const RE2 kRenamedByTheScript(R"((.+)_(?:success|fail)_\d{8}_\d{6})");
  Rows rows;
  for (const fs::path& file : files) rows.read(file, on_warning);
  ImportedSession session{.session = session_id};
  Recording::Import import(recording);
  for (const auto& [agent, own] : rows.by_agent) {
    Replay replay(import, session, rows,
                  {session_id, agent, "", rows.types[agent], agent.empty() ? "main" : "subagent"});
    for (const Json& row : own) replay.read(row);
  }
  // Only where the prompt does not tell, since the script's workers may rename each other's files.
  for (const fs::path& file : files) {
    if (session.operator_name.empty())
      RE2::FullMatch(file.stem().native(), kRenamedByTheScript, &session.operator_name);
  }
  if (session.operator_name.empty()) session.operator_name = session_id;
  if (session.weight == 0) return on_warning(fmt::format("{} has no reply of a model's", files[0].native()));
  on_session(session, import.commit(session));
}

}  // namespace opsmith::trajectories
