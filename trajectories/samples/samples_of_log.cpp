#include "trajectories/samples/samples_of_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "trajectories/samples/threads.hpp"

namespace opsmith::trajectories {
namespace {

void add_paragraph(std::string& text, std::string_view more) {
  text.append(text.empty() || more.empty() ? "" : "\n\n").append(more);
}

/// Keeps the order that chat formats need, whatever it is given.
class Dialogue {
 public:
  void add_context(std::string_view text) {
    if (messages_.back().role != Role::user) messages_.push_back({Role::user});
    add_paragraph(messages_.back().content, text);
  }

  void add_system(std::string_view text) {
    if (!text.empty()) late_system_.append("\n").append(text);
  }

  void add_result(const Message& result) {
    const auto call = std::ranges::find(unanswered_, result.call_id);
    if (call == unanswered_.end()) return add_context("[tool result]\n" + result.content);
    unanswered_.erase(call);
    messages_.insert(messages_.end() - (messages_.back().role == Role::user ? 1 : 0), result);
  }

  void add_reply(Message reply) {
    unanswered_.clear();
    for (const ToolCall& call : reply.calls) unanswered_.push_back(call.id);
    if (messages_.back().role == Role::assistant && messages_.back().calls.empty()) {
      add_paragraph(messages_.back().content, reply.content);
      reply.content = std::move(messages_.back().content);
      messages_.pop_back();
    }
    messages_.push_back(std::move(reply));
  }

  /// Some clients send the latest reply back with ids of their own, and answer those.
  void take_ids_from(const Message& echo) {
    std::vector<ToolCall>& calls = messages_.back().calls;
    if (calls.size() != echo.calls.size()) return;
    for (size_t i = 0; i < calls.size(); ++i) unanswered_[i] = calls[i].id = echo.calls[i].id;
  }

  std::vector<Message> finish(const std::string& system) {
    messages_[0].content = system + late_system_.substr(system.empty() && !late_system_.empty() ? 1 : 0);
    if (messages_[0].content.empty()) messages_.erase(messages_.begin());
    return std::move(messages_);
  }

 private:
  std::vector<Message> messages_{{Role::system}};
  std::string late_system_;
  std::vector<std::string> unanswered_;
};

class SampleBuilder {
 public:
  SampleBuilder(const ExchangeLog& log, Turns& turns) : log_(log), turns_(turns) {
    for (const ExchangeLog::Entry& entry : log.entries) {
      if (entry.reply != 0) authors_[turns.of_value(entry.reply).match_key] = &entry;
      if (entry.reply == 0 && entry.status == 200) broken_off_.insert(entry.history);
    }
  }

  TrainingSample write(const std::vector<ThreadStep>& segment) {
    Dialogue dialogue;
    for (const ThreadStep& step : segment) {
      if (step.known != 0) dialogue.take_ids_from(turns_.at(step.known).messages[0]);
      std::vector<int64_t> added;
      for (int64_t at = step.entry->history; at != step.known; at = log_.histories.at(at).previous) added.push_back(at);
      for (auto at = added.rbegin(); at != added.rend(); ++at) add_turn(dialogue, *at, *step.entry);
      if (step.has_reply) dialogue.add_reply(reply_to(*step.entry));
    }
    // A request for a summary may have neither the system prompt nor the tools.
    const bool ends_in_summary = segment.back().entry->caller.purpose == "compaction";
    const ExchangeLog::Entry& last = *segment[segment.size() - (ends_in_summary ? 2 : 1)].entry;
    TrainingSample sample{.messages = dialogue.finish(read_system(log_.values.at(last.system))),
                          .tools = read_tools(log_.values.at(last.tools)),
                          .session = last.caller.session,
                          .agent = last.caller.agent,
                          .parent_agent = last.caller.parent_agent,
                          .agent_type = last.caller.agent_type,
                          .is_sub_agent = last.caller.purpose == "subagent",
                          .first_entry = static_cast<size_t>(segment.front().entry - log_.entries.data()),
                          .last_entry = static_cast<size_t>(segment.back().entry - log_.entries.data()),
                          .started_ms = segment.front().entry->started_ms,
                          .ended_ms = segment.back().entry->ended_ms};
    for (const Message& message : sample.messages) {
      if (!message.is_copied) sample.usage += message.usage;
    }
    return sample;
  }

 private:
  /// As the model wrote it, which is not always how the client sent it back.
  Message reply_to(const ExchangeLog::Entry& entry) {
    Message reply = turns_.of_value(entry.reply).messages[0];
    reply.model = entry.model;
    reply.at_ms = entry.ended_ms;
    reply.is_copied = !written_.insert(&entry).second;
    read_envelope(entry.envelope.empty() ? log_.values.at(entry.reply) : entry.envelope, reply);
    return reply;
  }

  void add_turn(Dialogue& dialogue, int64_t history, const ExchangeLog::Entry& request) {
    const Turn& turn = turns_.at(history);
    if (is_filler(turn)) return;
    for (const Message& message : turn.messages) {
      if (message.role == Role::system) dialogue.add_system(message.content);
      if (message.role == Role::user) dialogue.add_context(message.content);
      if (message.role == Role::tool) dialogue.add_result(message);
    }
    if (turn.role != Role::assistant) return;
    const Message& said = turn.messages[0];
    if (const auto author = authors_.find(turn.match_key); author != authors_.end() && author->second < &request) {
      dialogue.add_reply(reply_to(*author->second));
      dialogue.take_ids_from(said);
    } else if (broken_off_.contains(log_.histories.at(history).previous)) {
      dialogue.add_reply(said);  // The client kept what had arrived.
    } else {
      // No model wrote it: an example, or the start of a reply.
      dialogue.add_context("[assistant]\n" + said.content);
      for (const ToolCall& call : said.calls) dialogue.add_context("[tool call]\n" + call.name + ' ' + call.arguments);
    }
  }

  const ExchangeLog& log_;
  Turns& turns_;
  std::unordered_map<std::string_view, const ExchangeLog::Entry*> authors_;
  std::set<int64_t> broken_off_;
  std::set<const ExchangeLog::Entry*> written_;
};

const std::string& first_prompt(const TrainingSample& sample) {
  return sample.messages[sample.messages.size() > 1 && sample.messages[0].role == Role::system ? 1 : 0].content;
}

/// Where no header tells, a sub-agent is of the type that was asked for with its prompt.
void find_agent_types(std::vector<Segments>& threads) {
  std::vector<Json> delegations;
  const auto is_untyped = [](const Segments& thread) { return thread[0].is_sub_agent && thread[0].agent_type.empty(); };
  if (std::ranges::none_of(threads, is_untyped)) return;
  for (const Segments& thread : threads) {
    for (const TrainingSample& sample : thread) {
      for (const Message& message : sample.messages) {
        for (const ToolCall& call : message.calls) {
          if (call.name == "Agent" || call.name == "Task")
            delegations.push_back(Json::parse(call.arguments, nullptr, false));
        }
      }
    }
  }
  for (Segments& thread : threads) {
    if (!is_untyped(thread)) continue;
    size_t longest = 0;
    for (const Json& delegation : delegations) {
      const std::string prompt(base::trim(base::text_member(delegation, "prompt")));
      if (prompt.size() <= longest || !base::contains(first_prompt(thread[0]), prompt)) continue;
      longest = prompt.size();
      const std::string type = base::text_member(delegation, "subagent_type");
      for (TrainingSample& sample : thread) sample.agent_type = type.empty() ? "general-purpose" : type;
    }
  }
}

/// An agent that has tools and no headers may ask for a title, or the like, without them.
void drop_side_requests(std::vector<Segments>& threads) {
  std::set<std::string> with_tools;
  for (const Segments& thread : threads) {
    if (thread[0].tools != "[]") with_tools.insert(thread[0].session);
  }
  std::erase_if(threads, [&](const Segments& thread) {
    const TrainingSample& only = thread[0];
    return thread.size() == 1 && only.tools == "[]" && only.agent.empty() && only.messages.size() <= 3 &&
           with_tools.contains(only.session);
  });
}

void give_suffixes(std::vector<Segments>& threads) {
  const Segments* main_thread = nullptr;
  std::map<std::string, int> sub_agents;
  for (const Segments& thread : threads) {
    const TrainingSample& first = thread[0];
    if (first.is_sub_agent) {
      ++sub_agents[first.session];
    } else if (main_thread == nullptr || first.session != main_thread->front().session ||
               first.messages.size() >= main_thread->front().messages.size()) {
      main_thread = &thread;
    }
  }
  std::map<std::string, int> numbered;
  std::set<std::string> taken{""};
  for (Segments& thread : threads) {
    const TrainingSample& first = thread[0];
    std::string name;
    if (main_thread != nullptr && first.session != main_thread->front().session)
      name = "__" + safe_in_a_name(first.session.substr(0, first.session.find('-')));
    if (first.is_sub_agent) {
      const std::string number = sub_agents[first.session] > 1 ? std::to_string(++numbered[first.session]) : "";
      name += fmt::format("__sub{}_{}", number, safe_in_a_name(first.agent_type));
    }
    std::string unique = name;
    for (int copy = 2; &thread != main_thread && !taken.insert(unique).second; ++copy)
      unique = fmt::format("{}__{}", name, copy);
    int part = 0;
    for (TrainingSample& sample : thread) {
      sample.part = ++part;
      sample.suffix = part == 1 ? unique : fmt::format("{}__part{}", unique, part);
    }
  }
}

}  // namespace

std::vector<TrainingSample> samples_of(const ExchangeLog& log, const std::function<void(Segments&)>& edit) {
  Turns turns(log);
  SampleBuilder builder(log, turns);
  std::vector<Segments> threads;
  for (const Thread& thread : find_threads(log, turns)) {
    Segments& segments = threads.emplace_back();
    for (const std::vector<ThreadStep>& segment : thread.segments) segments.push_back(builder.write(segment));
  }
  drop_side_requests(threads);
  find_agent_types(threads);
  if (edit) std::ranges::for_each(threads, edit);
  std::erase_if(threads, [](const Segments& thread) { return thread.empty(); });
  give_suffixes(threads);
  std::vector<TrainingSample> samples;
  for (Segments& thread : threads) std::ranges::move(thread, std::back_inserter(samples));
  return samples;
}

}  // namespace opsmith::trajectories
