#include "trajectories/datasets/dataset_file.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "trajectories/datasets/fast_json.hpp"
#include "trajectories/datasets/lines.hpp"

namespace opsmith::trajectories {
namespace {

bool is_there(const fast::Found& value) {
  return value.error() == simdjson::SUCCESS && !value.is_null();
}

void read_calls(const fast::Found& calls, Record& record) {
  const size_t number = record.sample.messages.size();
  if (is_there(calls) && !calls.is_array()) record.findings.push_back({"shape", number, "tool_calls is not a list"});
  fast::for_each(calls, [&](fast::Value call) {
    const fast::Found arguments = call["function"]["arguments"];
    ToolCall read{std::string(fast::text(call["id"])), std::string(fast::text(call["function"]["name"])),
                  std::string(fast::text(arguments))};
    if (arguments.is_object()) fast::append_python_json(read.arguments, arguments.value_unsafe());
    record.sample.messages.back().calls.push_back(std::move(read));
  });
}

void read_message(fast::Value value, Record& record) {
  constexpr std::array kRoles{Role::system, Role::user, Role::assistant, Role::tool};
  Message& message = record.sample.messages.emplace_back();
  const size_t number = record.sample.messages.size();
  const std::string_view role = fast::text(value["role"]);
  const auto* const known = std::ranges::find_if(kRoles, [&](Role candidate) { return role == name_of(candidate); });
  if (known == kRoles.end()) {
    record.kind = Record::Kind::unreadable;
    record.findings.push_back(
        {"shape", number,
         fmt::format("its role, '{}', is not system, user, assistant or tool", base::headline(role, 40))});
    return;
  }
  message.role = *known;
  const fast::Found content = value["content"];
  message.content = fast::text(content);
  message.call_id = fast::text(value["tool_call_id"]);
  read_calls(value["tool_calls"], record);
  if (!content.is_string())
    record.findings.push_back(
        {"shape", number, "its content is not a string", !is_there(content) && !message.calls.empty()});
  if (const std::string_view reasoning = fast::text(value["reasoning_content"]); !reasoning.empty())
    message.content =
        fmt::format("<think>\n{}\n</think>{}{}", reasoning, message.content.empty() ? "" : "\n\n", message.content);
}

void read_instruction(fast::Value value, Record& record) {
  record.kind = Record::Kind::instruction;
  record.row = simdjson::minify(value);
  const auto fault = [&](const std::string& text) { record.findings.push_back({"shape", 0, text}); };
  for (const char* key : {"instruction", "input", "output", "system"}) {
    if (!value[key].is_string()) fault(fmt::format("its {} is not a string", key));
  }
  if (!value["history"].is_array()) fault("its history is not a list");
  if (!record.findings.empty()) return;
  if (base::trim(fast::text(value["output"])).empty()) fault("its output is blank");
  if (base::trim(fast::text(value["instruction"])).empty() && base::trim(fast::text(value["input"])).empty())
    fault("its instruction and its input are both blank");
}

Record unreadable(size_t number, const std::string& reason) {
  return {.number = number, .findings = {{"load", 0, reason}}};
}

/// The name of a format that opsmith writes but does not read, if the value is in one.
const char* other_format_of(fast::Value value) {
  if (value["messages"].is_array()) {
    bool is_swift = false;
    fast::for_each(value["messages"], [&](fast::Value message) {
      const std::string_view role = fast::text(message["role"]);
      is_swift |= role == "tool_call" || role == "tool_response";
    });
    return is_swift ? "swift" : nullptr;
  }
  if (is_there(value["output"])) return nullptr;
  return value["conversations"].is_array() ? "sharegpt"
         : value["steps"].is_array()       ? "atif"
         : is_there(value["chosen"])       ? "preference"
                                           : nullptr;
}

Record read_record(fast::Value value, size_t number) {
  if (const char* format = other_format_of(value)) {
    Record other =
        unreadable(number, fmt::format("it is in the {} format, which opsmith writes but does not read", format));
    other.other_format = format;
    return other;
  }
  Record record{Record::Kind::trajectory, number};
  if (const fast::Found messages = value["messages"]; messages.is_array()) {
    fast::for_each(messages, [&](fast::Value message) { read_message(message, record); });
    if (value["tools"].is_array()) fast::append_python_json(record.sample.tools = "", value["tools"].value());
    if (fast::text(value["tools"]).starts_with('[')) record.sample.tools = fast::text(value["tools"]);
  } else if (is_there(value["output"]) && (is_there(value["input"]) || is_there(value["instruction"]))) {
    read_instruction(value, record);
  } else {
    return unreadable(number, "it has no list of messages, and no input and output");
  }
  return record;
}

std::string why_not_json(std::string_view text, simdjson::error_code failure) {
  if (failure == simdjson::UTF8_ERROR) return "it is not UTF-8; save it as that";
  try {
    base::parse_json(text, "it");  // This parser says where.
  } catch (const base::Error& error) {
    return error.what();
  }
  return fmt::format("it is not valid JSON: {}", simdjson::error_message(failure));
}

class RecordReader {
 public:
  RecordReader(const fs::path& file, const std::function<void(Record&)>& visit) : file_(file), visit_(visit) {}

  void read() {
    LineReader lines(file_);
    has_bom_ = lines.has_bom();
    std::string first(lines.next().value_or(""));
    const size_t first_number = lines.number();
    if (first.empty()) return emit(unreadable(0, "it is empty"));
    const bool is_named_for_lines = base::contains(base::lower_case(file_.filename()), ".jsonl");
    const bool is_in_lines = is_named_for_lines ? first != "{" && !first.starts_with('[')
                                                : first.ends_with('}') && parser().parse(first).is_object();
    if (!is_in_lines)
      return read_text(std::string(first_number - 1, '\n') + first + '\n' + std::string(lines.rest()), 0);
    auto line = lines.next();
    read_text(first, line || is_named_for_lines ? first_number : 0);
    for (; line; line = lines.next()) read_text(*line, lines.number());
  }

  /// Whether what was thrown is the visitor's.
  bool is_visiting() const { return is_visiting_; }

 private:
  static fast::Parser& parser() {
    thread_local fast::Parser parser;
    return parser;
  }

  void read_text(std::string_view text, size_t number) {
    const fast::Found value = parser().parse(text);
    if (value.error() != simdjson::SUCCESS) return emit(unreadable(number, why_not_json(text, value.error())));
    if (number > 0 || !value.is_array()) return emit(read_record(value.value_unsafe(), number));
    fast::for_each(value, [&](fast::Value item) { emit(read_record(item, ++number)); });
    if (number == 0) emit(unreadable(0, "it is an empty list"));
  }

  void emit(Record record) {
    if (std::exchange(has_bom_, false))
      record.findings.push_back(
          {"encoding", 0, "the file has a byte-order mark, which trainers refuse; save it as plain UTF-8", true});
    is_visiting_ = true;
    visit_(record);
    is_visiting_ = false;
  }

  const fs::path& file_;
  const std::function<void(Record&)>& visit_;
  bool has_bom_ = false;
  bool is_visiting_ = false;
};

}  // namespace

void read_dataset_file(const fs::path& file, const std::function<void(Record&)>& visit) {
  RecordReader reader(file, visit);
  try {
    reader.read();
  } catch (const base::Error& failure) {
    if (reader.is_visiting()) throw;
    Record record = unreadable(0, failure.what());
    visit(record);
  }
}

}  // namespace opsmith::trajectories
