#include <fmt/core.h>

#include "trajectories/export/format.hpp"
#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories {
namespace {

// Without these types, `datasets` would give each call the arguments of every tool.
constexpr const char* kDatasetCard = R"(---
configs:
- config_name: default
  data_files:
{}dataset_info:
  features:
  - {{name: messages, list: json}}
  - {{name: tools, list: json}}
  - {{name: meta, dtype: json}}
---
Agents writing AscendC kernels, exported by opsmith. `datasets.load_dataset` takes this folder, from version 4.7 on.
manifest.jsonl says where each row came from.
)";

class TrlFormat : public RowFormat {
 public:
  using RowFormat::RowFormat;

  void finish() override {
    std::string files;
    for (const std::string& split : splits_) files += fmt::format("  - {{split: {0}, path: {0}.jsonl}}\n", split);
    folder_.add_side_file("README.md", fmt::format(kDatasetCard, files));
  }

 private:
  void append_members(std::string& row, const TrainingSample& sample) const override {
    append_chat_members(row, sample);
  }
};

}  // namespace

// Most chat templates show no ids.
void append_chat_members(std::string& row, const TrainingSample& sample) {
  row += R"("messages": [)";
  for (const Message* message : in_order_of_calls(sample)) {
    append_quoted(row.append(row.back() == '[' ? "" : ", ") += R"({"role": )", name_of(message->role));
    if (message->role == Role::tool) append_quoted(row += R"(, "tool_call_id": )", message->call_id);
    append_quoted(row += R"(, "content": )", message->content);
    const char* separator = R"(, "tool_calls": [)";
    for (const ToolCall& call : message->calls) {
      append_quoted(row.append(std::exchange(separator, ", ")) += R"({"id": )", call.id);
      row += R"(, "type": "function", "function": )" + call_json(call) + '}';
    }
    row += message->calls.empty() ? "}" : "]}";
  }
  row += R"(], "tools": )" + sample.tools;
}

std::unique_ptr<Format> make_trl_format(ExportFolder& folder, const std::string& /*collection*/) {
  return std::make_unique<TrlFormat>(folder);
}

}  // namespace opsmith::trajectories
