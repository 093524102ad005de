#include "sandbox/speed/task_times.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

double amount(const Json& value) {
  constexpr double kMostAmount = 1e18;
  const double number = value;
  if (number < 0 || number > kMostAmount) throw base::Error("{} is no time or count", number);
  return number;
}

std::string short_name(const Json& value) {
  return base::printable(base::headline(value.get<std::string>(), 200));
}

TaskTime parse_task(const Json& json) {
  TaskTime task{
      short_name(json.at("name")),  amount(json.at("count")),       amount(json.at("us")), amount(json.at("launch_us")),
      amount(json.at("memory_us")), amount(json.at("balanced_us")), json.at("blocks"),     json.at("cores"),
      json.at("most_blocks")};
  for (const auto& [pipe, time] : json.at("pipes").items()) task.pipes[pipe] = amount(time);
  for (const Json& line : json.at("lines")) {
    task.lines.push_back({short_name(line.at("line")), short_name(line.at("call")), short_name(line.at("pipe")),
                          amount(line.at("calls")), amount(line.at("bytes")), amount(line.at("us")),
                          amount(line.at("work_us")), amount(line.at("waste_us"))});
  }
  return task;
}

}  // namespace

double CaseTimes::time() const {
  double sum = 0;
  for (const TaskTime& task : tasks) sum += task.time;
  return sum > 0 ? sum : floor;
}

std::optional<CaseTimes> parse_case_times(int number, bool is_sampled, const std::string& text) try {
  const Json json = base::parse_json(text, "an estimate");
  CaseTimes times{number, is_sampled, amount(json.at("floor_us"))};
  for (const Json& task : json.at("tasks")) times.tasks.push_back(parse_task(task));
  times.timeline = launch_timeline_from_json(base::member(json, "timeline"));
  if (times.timeline) times.timeline->case_number = number;
  return times.floor > 0 ? std::optional(std::move(times)) : std::nullopt;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace opsmith::sandbox
