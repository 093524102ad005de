#include "trajectories/export/format.hpp"
#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories {
namespace {

class SwiftFormat : public RowFormat {
 public:
  using RowFormat::RowFormat;

 private:
  void append_members(std::string& row, const TrainingSample& sample) const override {
    const auto add = [&](const char* role, std::string_view content, bool is_learnt) {
      append_quoted(row.append(row.back() == '[' ? "" : ", ") += R"({"role": )", role);
      append_quoted(row += R"(, "content": )", content);
      row += is_learnt ? R"(, "loss": true})" : R"(, "loss": false})";
    };
    row += R"("messages": [)";
    const std::vector<const Message*> messages = in_order_of_calls(sample);
    for (size_t i = 0; i < messages.size(); ++i) {
      const Message& message = *messages[i];
      if (message.role == Role::assistant) {
        const bool is_stand_in = sample.has_stand_in_ending && i + 1 == messages.size();
        const bool is_learnt = !message.is_copied && !is_stand_in;
        if (!message.content.empty() || message.calls.empty()) add("assistant", message.content, is_learnt);
        for (const ToolCall& call : message.calls) add("tool_call", call_json(call), is_learnt);
      } else if (message.role != Role::tool) {
        add(name_of(message.role), message.content, false);
      } else if (i + 1 < messages.size() && messages[i + 1]->role == Role::user) {
        // Only a reply may follow a result.
        add("tool_response", message.content + "\n\n" + messages[++i]->content, false);
      } else {
        add("tool_response", message.content, false);
      }
    }
    append_quoted(row += R"(], "tools": )", sample.tools);
  }
};

}  // namespace

std::unique_ptr<Format> make_swift_format(ExportFolder& folder, const std::string& /*collection*/) {
  return std::make_unique<SwiftFormat>(folder);
}

}  // namespace opsmith::trajectories
