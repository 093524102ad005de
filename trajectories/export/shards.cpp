#include <fmt/core.h>

#include "trajectories/export/format.hpp"
#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories {
namespace {

/// Every message has all four keys.
void append_padded(std::string& row, const Message& message) {
  append_quoted(row += R"({"role": )", name_of(message.role));
  append_quoted(row += R"(, "content": )", message.content);
  row += R"(, "tool_calls": [)";
  for (const ToolCall& call : message.calls) {
    append_quoted(row.append(&call == message.calls.data() ? "" : ", ") += R"({"id": )", call.id);
    append_quoted(row += R"(, "type": "function", "function": {"name": )", call.name);
    append_quoted(row += R"(, "arguments": )", call.arguments);
    row += "}}";
  }
  append_quoted(row += R"(], "tool_call_id": )", message.call_id);
  row += '}';
}

class ShardsFormat : public Format {
 public:
  using Format::Format;

  void add(const AgentRun& run, const Placement& placement) override {
    for (const TrainingSample& sample : run.samples) {
      row_ = R"({"messages": [)";
      for (const Message& message : sample.messages)
        append_padded(row_ += &message == sample.messages.data() ? "" : ", ", message);
      size_t& count = counts_[placement.split];
      const std::string shard = fmt::format("{}-{:05}.jsonl.zst", placement.split, count / kRecordsAFile);
      folder_.add_line(shard, row_ += "]}", about(run, sample, placement));
      if (++count % kRecordsAFile == 0) folder_.close_lines(shard);
    }
  }

 private:
  std::map<std::string, size_t> counts_;
  std::string row_;
};

}  // namespace

std::unique_ptr<Format> make_shards_format(ExportFolder& folder, const std::string& /*collection*/) {
  return std::make_unique<ShardsFormat>(folder);
}

}  // namespace opsmith::trajectories
