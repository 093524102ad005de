#include "trajectories/export/format.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time.hpp"
#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories {

const std::vector<FormatEntry>& trajectory_formats() {
  static const std::vector<FormatEntry> kFormats{
      {"agent_dataset", make_agent_dataset_format},
      {"shards", make_shards_format},
      {"cleaned", make_cleaned_format},
      {"sharegpt", make_sharegpt_format},
      {"swift", make_swift_format},
      {"trl", make_trl_format},
      {"atif", make_atif_format},
  };
  return kFormats;
}

OrderedJson Format::about(const AgentRun& run, const TrainingSample& sample, const Placement& placement) {
  const Usage& usage = sample.usage;
  OrderedJson entry = to_json(run.provenance);
  if (!sample.model().empty()) entry["model"] = sample.model();
  std::vector<size_t> copied;
  for (size_t i = 0; i < sample.messages.size(); ++i) {
    if (sample.messages[i].is_copied) copied.push_back(i);
  }
  entry.update({{"split", placement.split},
                {"run", placement.run},
                {"variant", placement.variant},
                {"thread", sample.suffix},
                {"part", sample.part},
                {"session", sample.session},
                {"sub_agent",
                 sample.is_sub_agent
                     ? OrderedJson{{"id", sample.agent}, {"parent", sample.parent_agent}, {"type", sample.agent_type}}
                     : OrderedJson()},
                {"stand_in_system", sample.has_stand_in_system},
                {"stand_in_ending", sample.has_stand_in_ending},
                {"messages", sample.messages.size()},
                {"copied_messages", copied},
                {"estimated_tokens", estimate_tokens(sample.bytes())},
                {"usage",
                 {{"input_tokens", usage.input},
                  {"output_tokens", usage.output},
                  {"cache_read_tokens", usage.cache_read},
                  {"cache_write_tokens", usage.cache_write}}},
                {"first_request_ms", sample.started_ms},
                {"last_reply_ms", sample.ended_ms},
                {"tools", folder_.add_tools(sample.tools)}});
  return entry;
}

void RowFormat::add(const AgentRun& run, const Placement& placement) {
  const Provenance& origin = run.provenance;
  splits_.insert(placement.split);
  for (const TrainingSample& sample : run.samples) {
    std::string row = "{";
    append_members(row, sample);
    // No member is ever null, since a loader takes each column's type from its first rows.
    row += R"(, "meta": )" +
           base::dump(OrderedJson{{"operator", origin.operator_name},
                                  {"model", sample.model().empty() ? origin.model : sample.model()},
                                  {"status", origin.status},
                                  {"backend", origin.backend},
                                  {"emulator_only", origin.is_emulator_only()},
                                  {"estimate_us", origin.estimate.value_or(EstimatedTime()).microseconds},
                                  {"floor_us", origin.estimate.value_or(EstimatedTime()).floor_microseconds}});
    folder_.add_line(placement.split + ".jsonl", row += '}', about(run, sample, placement));
  }
}

std::vector<std::string> VariantNames::next(const AgentRun& run, const Placement& placement) {
  const Provenance& origin = run.provenance;
  const std::string day = origin.started_ms > 0 ? base::utc_time(origin.started_ms, "%Y%m%d") : "undated";
  const std::string& collection = collection_.empty() ? origin.collection : collection_;
  const std::string folder = collection.empty() && origin.level >= 0
                                 ? fmt::format("level_{}", origin.level)
                                 : fmt::format("{}/{}", collection.empty() ? "unsorted" : collection, day);
  const std::string stem = placement.folder() + folder + '/' + file_name_of(origin);
  const int number = counts_[stem]++;
  std::vector<std::string> names;
  names.reserve(run.samples.size());
  for (const TrainingSample& sample : run.samples)
    names.push_back(fmt::format("{}{}_aug{:02}.json", stem, sample.suffix, number));
  return names;
}

std::string file_name_of(const Provenance& provenance) {
  const std::string name = base::replace_all(base::headline(provenance.operator_name, 100), "/", "_");
  return name.empty() || name.starts_with('.') ? "unknown" + name : name;
}

std::string call_json(const ToolCall& call) {
  return R"({"name": )" + quoted_json(call.name) + R"(, "arguments": )" +
         base::replace_all(base::replace_all(call.arguments, "\n", " "), "\r", " ") + '}';
}

}  // namespace opsmith::trajectories
