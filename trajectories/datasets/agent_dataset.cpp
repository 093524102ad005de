#include "trajectories/datasets/agent_dataset.hpp"

#include <utility>

#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories {
namespace {

constexpr const char* kEnding = "_aug00.json";

void append_indented_calls(std::string& out, const std::vector<ToolCall>& calls) {
  const char* separator = ",\n      \"tool_calls\": [\n";
  for (const ToolCall& call : calls) {
    append_quoted(out.append(std::exchange(separator, ",\n")) += "        {\n          \"id\": ", call.id);
    append_quoted(out += ",\n          \"type\": \"function\",\n          \"function\": {\n            \"name\": ",
                  call.name);
    append_quoted(out += ",\n            \"arguments\": ", call.arguments);
    out += "\n          }\n        }";
  }
  if (!calls.empty()) out += "\n      ]";
}

}  // namespace

std::string agent_dataset_text(const TrainingSample& sample) {
  std::string out = "{\n  \"messages\": [";
  const char* separator = "\n";
  for (const Message& message : sample.messages) {
    append_quoted(out.append(std::exchange(separator, ",\n")) += "    {\n      \"role\": ", name_of(message.role));
    if (message.role == Role::tool) append_quoted(out += ",\n      \"tool_call_id\": ", message.call_id);
    append_quoted(out += ",\n      \"content\": ", message.content);
    append_indented_calls(out, message.calls);
    out += "\n    }";
  }
  return out += "\n  ]\n}";
}

std::string agent_dataset_name(const std::string& operator_name, const TrainingSample& sample) {
  return operator_name + sample.suffix + kEnding;
}

bool is_agent_dataset_file_of(const std::string& file_name, const std::string& operator_name) {
  return file_name == operator_name + kEnding ||
         (file_name.starts_with(operator_name + "__") && file_name.ends_with(kEnding));
}

}  // namespace opsmith::trajectories
