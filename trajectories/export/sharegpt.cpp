#include "base/text.hpp"
#include "trajectories/export/format.hpp"
#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories {
namespace {

/// LLaMA-Factory keeps what stands outside the first pair of these tags, and parses what is inside.
std::string function_call_of(const Message& reply) {
  std::vector<std::string> calls;
  calls.reserve(reply.calls.size());
  for (const ToolCall& call : reply.calls) calls.push_back(call_json(call));
  const std::string list = calls.size() == 1 ? calls[0] : '[' + base::join(calls, ", ") + ']';
  const char* gap = reply.content.empty() ? "" : reply.content.ends_with("\n</think>") ? "\n\n" : "\n";
  return base::replace_all(reply.content, "<tool_call>", "<tool call>") + gap + "<tool_call>" +
         base::replace_all(list, "</tool_call>", R"(<\/tool_call>)") + "</tool_call>";
}

class SharegptFormat : public RowFormat {
 public:
  using RowFormat::RowFormat;

  void finish() override {
    OrderedJson sets = OrderedJson::object();
    for (const std::string& split : splits_) {
      sets["opsmith_" + split] = {
          {"file_name", split + ".jsonl"},
          {"formatting", "sharegpt"},
          {"columns", {{"messages", "conversations"}, {"system", "system"}, {"tools", "tools"}}}};
    }
    folder_.add_side_file("dataset_info.json", base::dump(sets, 2) + '\n');
  }

 private:
  // The two sides must alternate, so all that stands between two replies is one entry.
  void append_members(std::string& row, const TrainingSample& sample) const override {
    std::vector<std::pair<const char*, std::string>> entries;
    Role before = Role::system;
    for (const Message* message : in_order_of_calls(sample)) {
      if (message->role == Role::assistant) {
        message->calls.empty() ? entries.emplace_back("gpt", message->content)
                               : entries.emplace_back("function_call", function_call_of(*message));
      } else if (before == Role::tool) {
        entries.back().second +=
            (message->role == Role::tool ? "\n</tool_response>\n<tool_response>\n" : "\n\n") + message->content;
      } else if (message->role != Role::system) {
        entries.emplace_back(message->role == Role::tool ? "observation" : "human", message->content);
      }
      before = message->role;
    }
    row += R"("conversations": [)";
    for (const auto& [from, value] : entries) {
      append_quoted(row.append(row.back() == '[' ? "" : ", ") += R"({"from": )", from);
      append_quoted(row += R"(, "value": )", value);
      row += '}';
    }
    append_quoted(row += R"(], "system": )", sample.messages.at(0).content);
    append_quoted(row += R"(, "tools": )", sample.tools == "[]" ? "" : sample.tools);
  }
};

}  // namespace

std::unique_ptr<Format> make_sharegpt_format(ExportFolder& folder, const std::string& /*collection*/) {
  return std::make_unique<SharegptFormat>(folder);
}

}  // namespace opsmith::trajectories
