#include "sandbox/judge/timed_run.hpp"

#include <algorithm>

namespace opsmith::sandbox {
namespace {

// Fixed, so that slow first calls cannot buy fewer timed ones.
constexpr size_t kWarmUpCalls = 3;
constexpr size_t kTimedCalls = 10;

/// All of them, or none if one is senseless.
std::vector<double> timed_samples(const std::vector<Json>& values) {
  std::vector<double> numbers;
  for (const Json& value : values) {
    if (value.is_number() && value.get<double>() > 0) numbers.push_back(value);
  }
  return numbers.size() == kTimedCalls ? numbers : std::vector<double>();
}

void time_case(WorkerConnection& connection, const ReferenceRun& reference, size_t position, TimedRun& run) {
  const std::vector<InputDraw>& draws = reference.cases[position].draws;
  Json choices = Json::array();
  for (size_t i = 0; i < draws.size(); ++i) {
    connection.ask({{"do", "draw"}, {"draw", i}}, reference.inputs_of(draws[i]));
    choices.push_back(choice_of_outputs(draws[i]));
  }
  connection.expect_outputs(draws[0], kTimedCalls);
  // The draws take turns, so that the last result is never the next.
  const auto request = [&](size_t first, size_t count, const std::string& keep) {
    std::vector<size_t> turns(count);
    for (size_t i = 0; i < count; ++i) turns[i] = (first + i) % draws.size();
    return Json{{"do", "time"}, {"draws", turns}, {"keep", keep}, {"choices", choices}};
  };
  connection.restart_clock();
  connection.ask(request(0, kWarmUpCalls, ""));
  connection.restart_clock();
  const auto start = PythonWorker::Clock::now();
  const Json answer = connection.ask(request(kWarmUpCalls, kTimedCalls, std::to_string(position)));
  const std::chrono::duration<double, std::micro> outside = PythonWorker::Clock::now() - start;

  const std::vector<double> events = timed_samples(base::array_member(answer, "events"));
  if (!events.empty()) run.samples[position] = {{}, events, outside.count()};
  for (const Json& kept : base::array_member(answer, "kept")) {
    const auto call = static_cast<size_t>(base::integer_member(kept, "call")) % kTimedCalls;
    run.calls.push_back({position,
                         (kWarmUpCalls + call) % draws.size(),
                         fmt::format("in timed call {}", call + 1),
                         {connection.results(), fmt::format("{}-{}", position, call), parse_outputs(kept)},
                         kept});
  }
}

/// Adds one timed call's part of the mean. The candidate's process reports it, so only known names are taken.
void add_pipe_figures(const Json& profiled, CaseMeasurements& measured) {
  constexpr int64_t kMostBlocks = 65535;
  measured.blocks = static_cast<int>(std::clamp<int64_t>(base::integer_member(profiled, "blocks"), 0, kMostBlocks));
  for (const auto& item : base::member(profiled, "ratios").items()) {
    if (item.value().is_number() && !by_pipe({{item.key(), 0}}).empty())
      measured.ratios[item.key()] += std::clamp(item.value().get<double>(), 0.0, 1.0) / kTimedCalls;
  }
}

void add_profile(const Json& calls, const std::vector<size_t>& positions, TimedRun& run) {
  if (calls.size() != positions.size() * (kWarmUpCalls + kTimedCalls)) return;
  for (size_t i = 0; i < positions.size(); ++i) {
    std::vector<Json> times;
    for (size_t call = 0; call < kTimedCalls; ++call) {
      const Json& profiled = calls[i * (kWarmUpCalls + kTimedCalls) + kWarmUpCalls + call];
      times.push_back(base::member(profiled, "us"));
      if (run.samples.contains(positions[i])) add_pipe_figures(profiled, run.samples[positions[i]]);
      std::vector<std::string>& names = run.kernels[positions[i]].emplace_back();
      for (const Json& name : base::array_member(profiled, "kernels")) {
        if (name.is_string()) names.push_back(name);
      }
    }
    if (run.samples.contains(positions[i])) run.samples[positions[i]].profiler = timed_samples(times);
  }
}

}  // namespace

TimedRun time_cases(std::unique_ptr<WorkerConnection> connection, const Build* build, const ReferenceRun& reference,
                    const std::vector<size_t>& positions) {
  TimedRun run{.ended_at = positions.at(0), .connection = std::move(connection)};
  try {
    if (build != nullptr) {
      run.connection->load(*build, reference);
    } else {
      run.connection->open_device(Language::pytorch);
      run.connection->ask({{"do", "describe"}}, reference.inputs / "operator.json");
      run.connection->ask({{"do", "load"}}, reference.inputs / "model.pt");
    }
    for (const size_t position : positions) time_case(*run.connection, reference, run.ended_at = position, run);
    run.connection->restart_clock();
    const Json profile = run.connection->ask({{"do", "profile"}});
    add_profile(base::array_member(profile, "calls"), positions, run);
    run.on_the_virtual_card = base::member(profile, "virtual") == true;
    run.connection->end();
  } catch (const WorkerEnded& ended) {
    run.ending = ended;
  }
  return run;
}

}  // namespace opsmith::sandbox
