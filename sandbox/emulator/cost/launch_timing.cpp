#include "sandbox/emulator/cost/launch_timing.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "sandbox/emulator/cost/figures.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {
namespace {

constexpr std::array<const char*, pipe_count> msprof_pipe_names{"scalar", "vec",  "mac", "mte1",
                                                                "mte2",   "mte3", "",    "fixpipe"};

std::string msprof_name(Pipe pipe, bool is_on_a_cube_core) {
  return std::string(is_on_a_cube_core ? "aic_" : "aiv_") + msprof_pipe_names[static_cast<size_t>(pipe)];
}

// The first, the last, and some between. Many blocks are short ones, so more of them can be afforded.
std::vector<int64_t> choose_blocks(int64_t blocks, bool samples) {
  const int64_t count = samples ? std::min(blocks, std::clamp<int64_t>(blocks / 16, 3, 32)) : blocks;
  std::vector<int64_t> chosen(count);
  for (int64_t index = 1; index < count; ++index) chosen[index] = index * (blocks - 1) / (count - 1);
  return chosen;
}

// The longer of the two. Where they are close it is more, since cores then queue for memory and also leave it idle.
double with_memory(double cores_alone, double memory) {
  return std::sqrt(std::hypot(cores_alone * cores_alone, memory * memory));
}

}  // namespace

std::string line_name(const char* file, int line) {
  // A kernel that was compiled at run time is launched by its name, from no line of C++.
  return std::string_view(file).find('.') == std::string_view::npos ? file : text(file, ':', line);
}

void TaskTime::add(const TaskTime& other) {
  // The longer one speaks for both.
  if (other.time > time / count)
    std::tie(blocks, cores, most_blocks) = std::tie(other.blocks, other.cores, other.most_blocks);
  count += other.count;
  time += other.time;
  launch += other.launch;
  memory += other.memory;
  balanced += other.balanced;
  for (const auto& [name, busy] : other.pipes) pipes[name] += busy;
  for (const auto& [key, more] : other.lines) {
    LineTime& line = lines[key];
    line = {line.calls + more.calls, line.bytes + more.bytes, line.time + more.time, line.work + more.work,
            line.waste + more.waste};
  }
}

LaunchTiming::LaunchTiming(int64_t blocks, TaskType type, const Chip& chip, bool samples)
    : block_count_(blocks),
      type_(type),
      chip_(chip),
      most_blocks_(type.cube_cores == 0 ? chip.vector_cores() / type.vector_cores : chip.cube_cores),
      blocks_to_run_(choose_blocks(blocks, samples)),
      blocks_(blocks_to_run_.size()) {
  for (int64_t block = 0; block < blocks; ++block) ++blocks_[stand_in_for(block)].stands_for;
}

// The last block often has the remainder of the work, so it stands only for itself.
size_t LaunchTiming::stand_in_for(int64_t block) const {
  return std::ranges::upper_bound(blocks_to_run_, block) - blocks_to_run_.begin() - 1 +
         (block > 0 && blocks_to_run_.size() > 2 && block < blocks_to_run_[1] ? 1 : 0);
}

int64_t LaunchTiming::cores_at_once() const {
  return std::min(block_count_, most_blocks_) * (type_.cube_cores + type_.vector_cores);
}

void LaunchTiming::add(const Core& finished) {
  const size_t place = finished.rank / (type_.cube_cores + type_.vector_cores);
  const bool is_cube = finished.identity.is_cube;
  Timeline& timeline = finished.storage->timeline;
  Block& block = blocks_[place];
  const auto scaled = [&](double value) { return std::llround(value) * block.stands_for; };
  // A block's vector cores take turns on its one cube core.
  block.product_cycles += std::llround(timeline.product_cycles());
  block.cycles = std::max<int64_t>({block.cycles, std::llround(timeline.finish()), block.product_cycles});
  for (size_t pipe = 0; pipe < pipe_count; ++pipe) {
    busy_[is_cube ? 1 : 0][pipe] += scaled(timeline.busy()[pipe]);
    busy_[1][pipe] += scaled(timeline.busy_with_products()[pipe]);
  }
  for (const LineCost& line : timeline.lines()) {
    LineSums& sums =
        lines_[{line.call.site.file(), line.call.site.line(), line.call.api, line.pipe, is_cube || line.is_a_product}];
    sums = {sums.calls + scaled(line.calls), sums.bytes + scaled(line.bytes), sums.cycles + scaled(line.cycles),
            sums.work + scaled(line.work), sums.waste + scaled(line.waste)};
  }
  for (const Traffic& own : finished.storage->traffic.by_allocation())
    traffic_[own.allocation].add(own, block.stands_for);
  if (!timeline.events().empty()) traced_[finished.rank] = {place, finished.identity, timeline.events()};
}

// Each block goes to the core that is free first. Gives the cycle at which the last ends.
double LaunchTiming::schedule_blocks() {
  std::priority_queue free_at{std::greater<>(), std::vector<double>(most_blocks_)};
  double end = 0;
  for (int64_t index = 0; index < block_count_; ++index) {
    const size_t place = stand_in_for(index);
    const double start = free_at.top();
    if (blocks_to_run_[place] == index) blocks_[place].start = start;
    free_at.pop();
    free_at.push(start + real(blocks_[place].cycles));
    end = std::max(end, start + real(blocks_[place].cycles));
  }
  return end;
}

// More cores make a longer launch, and each must still start, load and store once.
double LaunchTiming::balanced_microseconds(int64_t block_cycles, double memory) const {
  constexpr double least = figures::block_start + figures::miss_latency + figures::store_latency;
  const double shared = std::max(0.0, real(block_cycles) - least * real(block_count_));
  const auto time_on = [&](int64_t blocks) {
    const int64_t more_cores = blocks * (type_.cube_cores + type_.vector_cores) - cores_at_once();
    return with_memory((least + shared / real(blocks)) / chip_.speed.megahertz, memory) +
           figures::launch_microseconds_per_core * real(more_cores);
  };
  double best = time_on(most_blocks_);
  for (int64_t blocks = std::min(block_count_, most_blocks_); blocks < most_blocks_; ++blocks)
    best = std::min(best, time_on(blocks));
  return best;
}

// The time that cores `stall` for the shared memory shows in the pipes that copy. Its shares are fitted.
void LaunchTiming::add_pipes(double microseconds_per_cycle, MemoryTime memory, double stall, TaskTime& task) const {
  const double read_share = task.memory > 0 ? memory.reading / task.memory : 0;
  const auto add = [&](bool is_cube, std::initializer_list<Pipe> pipes) {
    const int cores = is_cube ? type_.cube_cores : type_.vector_cores;
    if (cores == 0) return;
    for (const Pipe pipe : pipes) {
      double time = real(busy_[is_cube ? 1 : 0][static_cast<size_t>(pipe)]) / cores * microseconds_per_cycle;
      if (time > 0 && pipe == Pipe::copy_in) {
        // The reads of a mixed kernel are mostly its cube cores'.
        if (is_cube || type_.cube_cores == 0) time = std::max(time, memory.reading);
        time += stall * (is_cube ? 2 * read_share : read_share / 2);
      }
      if (time > 0 && (pipe == Pipe::copy_out || pipe == Pipe::fixpipe)) time += stall * (1 - read_share);
      task.pipes[msprof_name(pipe, is_cube)] = std::min(time, task.time - task.launch);
    }
  };
  add(true, {Pipe::cube, Pipe::scalar, Pipe::load, Pipe::copy_in, Pipe::fixpipe});
  add(false, {Pipe::vector, Pipe::scalar, Pipe::copy_in, Pipe::copy_out});
}

TaskTime LaunchTiming::finish(L2Cache& cache, std::vector<CoreTrace>& traces) {
  const double megahertz = chip_.speed.megahertz;
  std::vector<Traffic> traffic;
  traffic.reserve(traffic_.size());
  for (const auto& entry : traffic_) traffic.push_back(entry.second);
  int64_t block_cycles = 0;
  for (const Block& block : blocks_) block_cycles += block.cycles * block.stands_for;

  const MemoryTime memory = cache.serve(traffic, chip_);
  TaskTime task{.launch = figures::launch_microseconds + figures::launch_microseconds_per_core * real(cores_at_once()),
                .memory = memory.reading + memory.writing,
                .balanced = balanced_microseconds(block_cycles, memory.reading + memory.writing),
                .blocks = block_count_,
                .cores = cores_at_once(),
                .most_blocks = most_blocks_};
  const double alone = schedule_blocks() / megahertz;
  const double together = with_memory(alone, task.memory);
  task.time = task.launch + together;

  // Like msprof's, the pipes' times are shares of the cores' own time.
  const double microseconds_per_cycle = alone / real(block_cycles);
  add_pipes(microseconds_per_cycle, memory, together - alone, task);
  for (const auto& [key, sums] : lines_) {
    const auto& [file, number, api, pipe, is_cube] = key;
    const double scale = microseconds_per_cycle / std::max(1, is_cube ? type_.cube_cores : type_.vector_cores);
    TaskTime part{.count = 0};
    part.lines[{line_name(file, number), api, msprof_name(pipe, is_cube)}] = {
        real(sums.calls), real(sums.bytes), real(sums.cycles) * scale, real(sums.work) * scale,
        real(sums.waste) * scale};
    task.add(part);  // Two addresses may hold the same name.
  }

  const double stretch = together / alone / megahertz;
  for (const auto& [rank, core] : traced_) {
    CoreTrace& trace = traces.emplace_back();
    trace.core = text("core", blocks_to_run_[core.block], (core.identity.is_cube ? ".cubecore" : ".veccore"),
                      core.identity.sub_block_index);
    for (const auto& [call, pipe, start, cycles] : core.events) {
      trace.events.push_back({line_name(call.site.file(), call.site.line()), call.api, pipe,
                              task.launch + (blocks_[core.block].start + start) * stretch, cycles * stretch});
    }
  }
  return task;
}

}  // namespace opsmith::emulator
