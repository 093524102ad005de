#include "sandbox/speed/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "base/geometric_mean.hpp"
#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

constexpr double kLeastGain = 1.1;
/// At this size a call's fixed cost is small, and several such buffers still fit in UB.
constexpr double kGoodTileBytes = 16 * 1024;
/// How many times quicker a few vector calls are than a scalar loop over the same elements.
constexpr double kVectorGain = 100;
/// With fewer tiles, a core has little to overlap.
constexpr double kLeastTilesToOverlap = 4;

using PipeTimes = std::map<std::string, double>;

/// What one change would make of a task. Without a text, the change does not apply.
struct Prospect {
  std::string text;
  double time_on_cores = 0;
};

bool is_scalar(const LineTime& line) {
  return line.pipe.ends_with("scalar");
}

bool is_copy(const LineTime& line) {
  return line.bytes > 0 &&
         (line.pipe.ends_with("mte2") || line.pipe.ends_with("mte3") || line.pipe.ends_with("fixpipe"));
}

double calls_of_a_core(const TaskTime& task, const LineTime& line) {
  return line.calls / task.count / std::min(task.blocks, task.most_blocks);
}

double longest_of(const PipeTimes& pipes) {
  double longest = 0;
  for (const auto& pipe : pipes) longest = std::max(longest, pipe.second);
  return longest;
}

double sum_of(const PipeTimes& pipes) {
  double sum = 0;
  for (const auto& pipe : pipes) sum += pipe.second;
  return sum;
}

/// The cores' time if the pipes were this busy, and overlapped as well as they do now.
double time_with(const TaskTime& task, const PipeTimes& pipes) {
  const double hidden = sum_of(task.pipes) - longest_of(task.pipes);
  const double exposed =
      hidden > 0 ? std::clamp((task.time_on_cores() - longest_of(task.pipes)) / hidden, 0.0, 1.0) : 1;
  const auto combined = [&](const PipeTimes& each) { return std::lerp(longest_of(each), sum_of(each), exposed); };
  return task.time_on_cores() * combined(pipes) / combined(task.pipes);
}

/// Takes `saving(line)` off each line's pipe, and gives the line that saves most, if any saves.
const LineTime* save_on_lines(const TaskTime& task, PipeTimes& pipes,
                              const std::function<double(const LineTime&)>& saving) {
  const LineTime* best = nullptr;
  for (const LineTime& line : task.lines) {
    pipes[line.pipe] = std::max(0.0, pipes[line.pipe] - saving(line));
    if (saving(line) > (best != nullptr ? saving(*best) : 0)) best = &line;
  }
  return best;
}

Prospect use_idle_cores(const TaskTime& task) {
  if (task.blocks == 0) return {};
  if (task.blocks < task.most_blocks) {
    return {fmt::format("{}: the launch has {}, and the chip runs {} at once. Share the work among more", task.name,
                        base::count_of(task.blocks, "block"), task.most_blocks),
            task.balanced};
  }
  return {fmt::format("{}: the {} blocks load the cores unevenly, so some are idle. Launch {}, with equal shares",
                      task.name, task.blocks, task.most_blocks),
          task.balanced};
}

Prospect vectorise(const TaskTime& task) {
  PipeTimes pipes = task.pipes;
  const LineTime* line = save_on_lines(
      task, pipes, [](const LineTime& each) { return is_scalar(each) ? each.time * (1 - 1 / kVectorGain) : 0; });
  if (line == nullptr) return {};
  return {fmt::format("{}: the scalar unit spends {:.0f}% of the time on single elements, most of it here ({}). Copy "
                      "tiles into UB, and compute with vector calls",
                      line->line, 100 * (sum_of(task.pipes) - sum_of(pipes)) / task.time_on_cores(), line->call),
          std::max(time_with(task, pipes), task.memory)};
}

Prospect enlarge_tiles(const TaskTime& task) {
  const auto growth = [&](const LineTime& line) {
    if (line.bytes == 0) return 1.0;
    return std::max(1.0, std::min(kGoodTileBytes * line.calls / line.bytes, calls_of_a_core(task, line)));
  };
  PipeTimes pipes = task.pipes;
  const LineTime* line = save_on_lines(
      task, pipes, [&](const LineTime& each) { return (each.time - each.work - each.waste) * (1 - 1 / growth(each)); });
  if (line == nullptr) return {};
  // The scalar unit prepares fewer calls too, though its own loops stay.
  PipeTimes preparing = task.pipes;
  save_on_lines(task, preparing, [](const LineTime& each) { return is_scalar(each) ? each.time : 0; });
  for (auto& [pipe, time] : pipes) {
    if (pipe.ends_with("scalar")) time -= preparing[pipe] * (1 - 1 / growth(*line));
  }
  return {
      fmt::format("{}: each {} handles only {:.0f} bytes, so its fixed cost dominates. Use tiles of about {:.0f} KiB, "
                  "with several rows in a tile if they are short",
                  line->line, line->call, line->bytes / line->calls, kGoodTileBytes / 1024),
      std::max(time_with(task, pipes), task.memory)};
}

Prospect overlap_pipes(const TaskTime& task) {
  const auto line = std::ranges::find_if(task.lines, is_copy);
  if (line == task.lines.end() || calls_of_a_core(task, *line) < kLeastTilesToOverlap) return {};
  // The first tile's load and the last one's store overlap with nothing.
  const double ends = (sum_of(task.pipes) - longest_of(task.pipes)) / calls_of_a_core(task, *line);
  return {
      fmt::format("{}: the pipes wait for each other, and the busiest works only {:.0f}% of the time. Give the queue "
                  "of this {} and the others two buffers each, and leave out PipeBarrier<PIPE_ALL>",
                  line->line, 100 * longest_of(task.pipes) / task.time_on_cores(), line->call),
      std::max(longest_of(task.pipes) + ends, task.memory)};
}

Prospect align_copies(const TaskTime& task) {
  PipeTimes pipes = task.pipes;
  const LineTime* line =
      save_on_lines(task, pipes, [](const LineTime& each) { return is_copy(each) ? each.waste : 0; });
  if (line == nullptr) return {};
  double work = 0;
  double waste = 0;
  for (const LineTime& each : task.lines) {
    work += is_copy(each) ? each.work : 0;
    waste += is_copy(each) ? each.waste : 0;
  }
  const double useful = work / (work + waste);
  // Time spent waiting for memory shrinks with the bytes.
  const double time = task.memory >= task.time_on_cores() * 0.99 ? task.memory * useful : time_with(task, pipes);
  return {fmt::format("{}: this {} moves short or unaligned bursts, which waste {:.0f}% of its bandwidth. Copy long "
                      "contiguous runs that start at multiples of 512 bytes",
                      line->line, line->call, 100 * line->waste / (line->work + line->waste)),
          std::max(time, task.memory * useful)};
}

Prospect shift_buffers(const TaskTime& task) {
  PipeTimes pipes = task.pipes;
  const LineTime* line =
      save_on_lines(task, pipes, [](const LineTime& each) { return each.pipe == "aiv_vec" ? each.waste : 0; });
  if (line == nullptr) return {};
  return {fmt::format("{}: the operands of this {} meet in UB's banks. Keep block strides odd, and two sources an odd "
                      "multiple of 256 bytes apart",
                      line->line, line->call),
          std::max(time_with(task, pipes), task.memory)};
}

Prospect drop_copies(const TaskTime& task) {
  if (task.blocks > 0) return {};
  return {fmt::format("model_new_ascendc.py or the binding: {} passes over the data outside your kernel. Have the "
                      "kernel read and write the tensors as they are",
                      task.name),
          -task.launch};
}

struct Change {
  const char* bottleneck;
  Prospect (*prospect)(const TaskTime&);
};

constexpr auto kChanges = std::to_array<Change>({{"scalar_loops", vectorise},
                                                 {"idle_cores", use_idle_cores},
                                                 {"small_tiles", enlarge_tiles},
                                                 {"no_overlap", overlap_pipes},
                                                 {"unaligned_copies", align_copies},
                                                 {"bank_conflicts", shift_buffers},
                                                 {"host_copies", drop_copies}});

/// The words come from the case that gains most.
Advice consider(const Change& change, const std::vector<CaseTimes>& cases) {
  Advice advice{change.bottleneck};
  std::vector<double> times_after;
  double best_share = 0;
  for (const CaseTimes& each : cases) {
    double after = each.time();
    for (const TaskTime& task : each.tasks) {
      const Prospect prospect = change.prospect(task);
      const double saving = task.time_on_cores() - prospect.time_on_cores;
      if (prospect.text.empty() || !(saving > 0)) continue;
      after -= saving;
      if (saving / each.time() <= best_share) continue;
      best_share = saving / each.time();
      advice.text = cases.size() > 1 ? fmt::format("{} (case {})", prospect.text, each.number) : prospect.text;
    }
    times_after.push_back(std::max(after, std::min(each.floor, each.time())));
  }
  const double mean_before = base::geometric_mean(cases, &CaseTimes::time);
  const double mean_after = base::geometric_mean(times_after);
  advice.gain = mean_before / mean_after;
  advice.text += fmt::format(". Expect about {:.1f} us in place of {:.1f}.", mean_after, mean_before);
  return advice;
}

}  // namespace

std::vector<Advice> advise(const std::vector<CaseTimes>& cases) {
  std::vector<Advice> all;
  for (const Change& change : kChanges) {
    if (Advice advice = consider(change, cases); advice.gain >= kLeastGain) all.push_back(std::move(advice));
  }
  std::ranges::stable_sort(all, std::greater(), &Advice::gain);
  return all;
}

}  // namespace opsmith::sandbox
