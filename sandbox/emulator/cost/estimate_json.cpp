#include "sandbox/emulator/cost/estimate_json.hpp"

#include <algorithm>
#include <set>

// Only headers, since this library is loaded into the user's Python.
#include <nlohmann/json.hpp>

namespace opsmith::emulator {
namespace {

using nlohmann::json;

// The judge's messages have a limit, and the rest add up to little.
constexpr size_t most_lines_of_a_task = 24;
constexpr size_t most_tasks_with_lines = 16;

std::string dump(const json& value) {
  return value.dump(-1, ' ', true, json::error_handler_t::replace);
}

void sort_by_time(json& list) {
  std::stable_sort(list.begin(), list.end(), [](const json& a, const json& b) { return a.at("us") > b.at("us"); });
}

json lines_json(const TaskTime& task) {
  json lines = json::array();
  for (const auto& [key, line] : task.lines) {
    const auto& [place, call, pipe] = key;
    lines.push_back({{"line", place},
                     {"call", call},
                     {"pipe", pipe},
                     {"calls", line.calls},
                     {"bytes", line.bytes},
                     {"us", line.time},
                     {"work_us", line.work},
                     {"waste_us", line.waste}});
  }
  sort_by_time(lines);
  if (lines.size() > most_lines_of_a_task) lines.erase(lines.begin() + most_lines_of_a_task, lines.end());
  return lines;
}

json timeline_json(const LaunchStart& launch) {
  constexpr std::array<const char*, pipe_count> pipe_names{"scalar", "vector", "cube", "mte1",
                                                           "mte2",   "mte3",   "all",  "fixpipe"};
  json cores = json::array();
  for (const CoreTrace& core : launch.cores) {
    json calls = json::array();
    for (const auto& [line, call, pipe, start, time] : core.events) {
      if (calls.size() == most_calls_shown) break;
      calls.push_back({{"line", line},
                       {"call", call},
                       {"pipe", pipe_names[static_cast<size_t>(pipe)]},
                       {"start", start},
                       {"microseconds", time}});
    }
    cores.push_back(
        {{"name", core.core}, {"is_whole", core.events.size() <= most_calls_shown}, {"calls", std::move(calls)}});
  }
  return {{"launch", launch.name}, {"microseconds", launch.time}, {"cores", std::move(cores)}};
}

}  // namespace

std::string tasks_json(const std::map<std::string, TaskTime>& tasks, double floor_microseconds,
                       const LaunchStart& longest) {
  json list = json::array();
  for (const auto& [name, task] : tasks) {
    list.push_back({{"name", name},
                    {"count", task.count},
                    {"us", task.time},
                    {"launch_us", task.launch},
                    {"memory_us", task.memory},
                    {"balanced_us", task.balanced},
                    {"blocks", task.blocks},
                    {"cores", task.cores},
                    {"most_blocks", task.most_blocks},
                    {"pipes", task.pipes},
                    {"lines", lines_json(task)}});
  }
  sort_by_time(list);
  for (size_t index = most_tasks_with_lines; index < list.size(); ++index) list[index]["lines"] = json::array();
  return dump({{"floor_us", floor_microseconds}, {"tasks", std::move(list)}, {"timeline", timeline_json(longest)}});
}

std::string trace_json(const std::vector<CoreTrace>& cores) {
  constexpr std::array<const char*, pipe_count> pipe_names{"SCALAR", "VECTOR", "CUBE", "MTE1",
                                                           "MTE2",   "MTE3",   "ALL",  "FIXP"};
  std::string events;
  const auto add = [&](const json& event) { events += (events.empty() ? "\n" : ",\n") + dump(event); };
  const auto add_name = [&](const char* kind, size_t core, size_t pipe, const std::string& name) {
    add({{"ph", "M"}, {"name", kind}, {"pid", core}, {"tid", pipe}, {"args", {{"name", name}}}});
  };
  // Whole nanoseconds, or rounding would make neighbours overlap.
  const auto rounded = [](double microseconds) { return std::round(microseconds * 1000); };
  std::map<std::string, size_t> numbers;
  std::set<size_t> named_pipes;
  for (const CoreTrace& core : cores) {
    const auto [entry, is_new] = numbers.try_emplace(core.core, numbers.size() + 1);
    const size_t number = entry->second;
    if (is_new) add_name("process_name", number, 0, core.core);
    for (const auto& [line, call, pipe, start, time] : core.events) {
      const size_t track = number * pipe_count + static_cast<size_t>(pipe);
      if (named_pipes.insert(track).second) add_name("thread_name", number, track, pipe_names[track % pipe_count]);
      add({{"ph", "X"},
           {"name", call},
           {"pid", number},
           {"tid", track},
           {"ts", rounded(start) / 1000},
           {"dur", (rounded(start + time) - rounded(start)) / 1000},
           {"args", {{"code", line}}}});
    }
  }
  return R"({"displayTimeUnit":"ns","traceEvents":[)" + events + "\n]}\n";
}

}  // namespace opsmith::emulator
