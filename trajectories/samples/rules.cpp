#include "trajectories/samples/rules.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"
#include "trajectories/datasets/fast_json.hpp"

namespace opsmith::trajectories {
namespace {

constexpr std::string_view kCompactionMarker = "[--- context compaction boundary (Claude Code /compact) ---]";

void check_order(const std::vector<Message>& messages, std::vector<Finding>& faults) {
  const size_t count = messages.size();
  if (count < 3) faults.push_back({"R1", 0, fmt::format("it has {}, and needs 3", base::count_of(count, "message"))});
  if (count == 0) return;
  if (messages[0].role != Role::system || base::trim(messages[0].content).empty())
    faults.push_back({"R2", 1, "the first message is not a system prompt, or is blank"});
  if (count > 1 && messages[1].role != Role::user) faults.push_back({"R3", 2, "the second message is not a user's"});
  for (size_t i = 1; i < count; ++i) {
    const Role before = messages[i - 1].role;
    if (before == Role::user && messages[i].role != Role::assistant)
      faults.push_back({"R4", i + 1, fmt::format("a {} message follows a user's", name_of(messages[i].role))});
    if (before == Role::assistant && messages[i].role == Role::assistant)
      faults.push_back({"R5", i + 1, "an assistant's message follows another"});
    if (messages[i].role == Role::system && !base::contains(messages[i].content, kCompactionMarker))
      faults.push_back({"shape", i + 1, "a system message is not the first"});
  }
  if (messages.back().role != Role::assistant)
    faults.push_back({"R6", count, "the last message is not the assistant's"});
}

void check_words(std::string_view text, size_t number, std::vector<Finding>& faults) {
  static const RE2 kFailedSubAgent(R"((?i)subagent\s*运行失败)");
  if (base::contains(text, kCompactionMarker)) {
    if (number == 1) faults.push_back({"R7", number, "it starts at a compaction marker"});
    faults.push_back({"R10", number, "it has the compaction marker"});
  }
  if (base::contains(text, "运行失败") && RE2::PartialMatch({text.data(), text.size()}, kFailedSubAgent))
    faults.push_back({"R11", number, "it says that a sub-agent failed"});
}

void check_calls(const std::vector<Message>& messages, std::vector<Finding>& faults) {
  thread_local fast::Parser parser;
  std::vector<const ToolCall*> waiting;
  size_t calling_message = 0;
  const auto give_up = [&] {
    for (const ToolCall* call : std::exchange(waiting, {})) {
      faults.push_back({"unanswered", calling_message,
                        fmt::format("the call {} of {} has no result", base::headline(call->id, 60),
                                    base::headline(call->name, 60))});
    }
  };
  for (size_t number = 1; number <= messages.size(); ++number) {
    const Message& message = messages[number - 1];
    if (message.role == Role::tool) {
      const auto call = std::ranges::find(waiting, message.call_id, &ToolCall::id);
      call != waiting.end()
          ? void(waiting.erase(call))
          : faults.push_back(
                {"orphan", number, fmt::format("no call awaits the result '{}'", base::headline(message.call_id, 60))});
    } else {
      give_up();
      calling_message = number;
    }
    if (message.role != Role::assistant && !message.calls.empty())
      faults.push_back({"shape", number, "only the assistant may call a tool"});
    for (const ToolCall& call : message.calls) {
      waiting.push_back(&call);
      if (call.id.empty() || call.name.empty()) faults.push_back({"shape", number, "a call has no id, or no name"});
      if (!parser.parse(call.arguments).is_object())
        faults.push_back(
            {"arguments", number, fmt::format("those of {} are not a JSON object", base::headline(call.name, 60))});
    }
  }
  give_up();
}

void warn_on_match(std::vector<Finding>& warnings, const char* rule, size_t number, std::string_view text,
                   const RE2& words, const char* what) {
  std::string found;
  if (RE2::PartialMatch({text.data(), text.size()}, words, &found))
    warnings.push_back({rule, number, fmt::format("{}: '{}'", what, base::headline(found, 60)), true});
}

}  // namespace

std::string Finding::describe() const {
  return fmt::format("{}{}: {}", message > 0 ? fmt::format("message {}: ", message) : "", rule, text);
}

std::vector<Finding> find_faults(const TrainingSample& sample) {
  std::vector<Finding> faults;
  check_order(sample.messages, faults);
  check_calls(sample.messages, faults);
  for (size_t i = 0; i < sample.messages.size(); ++i) {
    check_words(sample.messages[i].content, i + 1, faults);
    for (const ToolCall& call : sample.messages[i].calls) check_words(call.arguments, i + 1, faults);
  }
  std::ranges::stable_sort(faults, {}, &Finding::message);
  return faults;
}

std::vector<Finding> find_warnings(const TrainingSample& sample) {
  static const RE2 kBadEnd(R"((?i)(API Error|Traceback|Error:|Exception:|timed out|rate limit|报错|出错|超时))");
  static const RE2 kFullContext(
      R"((?i)((?:token|context) (?:limit|length)|exceeds maximum allowed tokens|prompt is too long|上下文(?:超限|过长)|token ?超限))");
  static const RE2 kFailure(R"((?i)(\bfailed\b|\bfailure\b|API Error|失败|未通过))");
  std::vector<Finding> warnings;
  std::set<std::string_view> delegations;
  for (size_t number = 1; number <= sample.messages.size(); ++number) {
    const Message& message = sample.messages[number - 1];
    for (const ToolCall& call : message.calls) {
      if (call.name == "Agent" || call.name == "Task") delegations.insert(call.id);
    }
    if (message.role == Role::assistant && number == sample.messages.size())
      warn_on_match(warnings, "S1", number, split_reasoning(message.content).second, kBadEnd,
                    "its last words speak of an error");
    if (message.role != Role::tool) continue;
    warn_on_match(warnings, "S2", number, message.content, kFullContext, "a tool met a limit on tokens");
    if (delegations.contains(message.call_id))
      warn_on_match(warnings, "S3", number, message.content, kFailure, "a sub-agent reports a failure");
  }
  return warnings;
}

bool claims_success(const TrainingSample& sample) {
  static const RE2 kPhrase(
      R"((?i)(?:全部|全量|所有|精度)[^\n不未没]{0,20}(?:通过|pass|✅|✓)|(?:编译|compil)[^\n不未没]{0,12}(?:通过|成功|完成|pass|succe)|(?:result|verdict|最终(?:状态|结果))\W{0,6}(?:pass|通过))");
  static const RE2 kRatio(
      R"((?i)(?:(?:case|test|用例|测试)[^\n\d]{0,20}(\d+) ?/ ?(\d+))|(\d+) ?/ ?(\d+)[^\n\d]{0,20}(?:case|test|用例|测试))");
  return std::ranges::any_of(sample.messages, [](const Message& message) {
    re2::StringPiece rest = message.content;
    for (std::string a, b, c, d; RE2::FindAndConsume(&rest, kRatio, &a, &b, &c, &d);) {
      if (a + c == b + d && std::strtoull((a + c).c_str(), nullptr, 10) >= 5) return true;
    }
    return RE2::PartialMatch(message.content, kPhrase);
  });
}

bool admits_failure(const TrainingSample& sample) {
  static const RE2 kPhrase(R"((?i)(?:verdict|最终(?:状态|结果))\W{0,6}(?:fail|失败)|(?:任务|最终)失败)");
  return std::ranges::any_of(sample.messages,
                             [](const Message& message) { return RE2::PartialMatch(message.content, kPhrase); });
}

}  // namespace opsmith::trajectories
