#include "base/time.hpp"
#include "trajectories/export/format.hpp"

namespace opsmith::trajectories {
namespace {

OrderedJson agents_step(const Message& reply) {
  const auto [reasoning, text] = split_reasoning(reply.content);
  OrderedJson step{{"source", "agent"}};
  if (reply.at_ms > 0) step["timestamp"] = base::utc_time(reply.at_ms);
  if (!reply.model.empty()) step["model_name"] = reply.model;
  step["message"] = text;
  if (!reasoning.empty()) step["reasoning_content"] = reasoning;
  for (const ToolCall& call : reply.calls) {
    step["tool_calls"].push_back(
        {{"tool_call_id", call.id}, {"function_name", call.name}, {"arguments", OrderedJson::parse(call.arguments)}});
  }
  if (reply.is_copied) {
    step["is_copied_context"] = true;
  } else if (const Usage& usage = reply.usage; usage.total() > 0) {
    step["metrics"] = {
        {"prompt_tokens", usage.prompt()}, {"completion_tokens", usage.output}, {"cached_tokens", usage.cache_read}};
  }
  return step;
}

OrderedJson steps_of(const TrainingSample& sample) {
  OrderedJson steps = OrderedJson::array();
  for (const Message& message : sample.messages) {
    if (message.role == Role::tool) {
      steps.back()["observation"]["results"].push_back(
          {{"source_call_id", message.call_id}, {"content", message.content}});
      continue;
    }
    OrderedJson step{{"step_id", steps.size() + 1}};
    step.update(message.role == Role::assistant
                    ? agents_step(message)
                    : OrderedJson{{"source", name_of(message.role)}, {"message", message.content}});
    steps.push_back(std::move(step));
  }
  return steps;
}

class AtifFormat : public Format {
 public:
  AtifFormat(ExportFolder& folder, const std::string& collection) : Format(folder), names_(collection) {}

  void add(const AgentRun& run, const Placement& placement) override {
    const std::vector<std::string> names = names_.next(run, placement);
    for (size_t i = 0; i < names.size(); ++i) {
      const TrainingSample& sample = run.samples[i];
      const OrderedJson entry = about(run, sample, placement);
      const Usage& usage = sample.usage;
      OrderedJson steps = steps_of(sample);
      const size_t step_count = steps.size();
      const std::string id = fs::path(names[i]).replace_extension();
      const OrderedJson trajectory{{"schema_version", "ATIF-v1.7"},
                                   {"session_id", sample.session.empty() ? id : sample.session},
                                   {"trajectory_id", id},
                                   {"agent",
                                    {{"name", run.provenance.agent.empty() ? "unknown" : run.provenance.agent},
                                     {"version", "unknown"},
                                     {"model_name", entry["model"]},
                                     {"tool_definitions", OrderedJson::parse(sample.tools)}}},
                                   {"steps", std::move(steps)},
                                   {"final_metrics",
                                    {{"total_prompt_tokens", usage.prompt()},
                                     {"total_completion_tokens", usage.output},
                                     {"total_cached_tokens", usage.cache_read},
                                     {"total_steps", step_count}}},
                                   {"extra", entry}};
      folder_.add_file(names[i], base::dump(trajectory, 2) + '\n', entry);
    }
  }

 private:
  VariantNames names_;
};

}  // namespace

std::unique_ptr<Format> make_atif_format(ExportFolder& folder, const std::string& collection) {
  return std::make_unique<AtifFormat>(folder, collection);
}

}  // namespace opsmith::trajectories
