#include "sandbox/emulator/cost/memory_traffic.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sandbox/emulator/cost/figures.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {
namespace {

double hbm_bytes_per_microsecond(const Chip& chip) {
  return chip.speed.hbm_tb_per_second * 1e6 * figures::hbm_efficiency;
}

double l2_bytes_per_microsecond(const Chip& chip) {
  return chip.speed.l2_tb_per_second * 1e6 * figures::l2_efficiency;
}

double l2_bytes(const Chip& chip) {
  return static_cast<double>(chip.l2_mib << 20);
}

constexpr uintptr_t differs_by_core = 1;

// Tensors are staggered, as an allocator would happen to place them.
uintptr_t offset_in_cache(size_t place, uintptr_t allocation) {
  constexpr uintptr_t spacing = (uintptr_t{1} << 33) + 197 * cache_line_bytes;
  return (place + 1) * spacing - allocation;
}

// A burst costs a whole line of L2 for each that it enters needlessly.
int64_t wasted_bytes(uint64_t start, int64_t length, int64_t period, int64_t count) {
  constexpr int64_t line = figures::l2_line_bytes;
  const auto first = static_cast<int64_t>(start % line);
  // Bursts start at all the places in a line that their period leads to.
  const int64_t step = count == 1 ? line : std::gcd(period, line);
  const int64_t room = round_up(length, line) - length;
  const int64_t starts_that_fit = room < first % step ? 0 : (room - first % step) / step + 1;
  const int64_t crossing = line - starts_that_fit * step;
  return count * (std::max<int64_t>(figures::least_burst_bytes - length, 0) + crossing + figures::bytes_for_a_burst);
}

}  // namespace

void Traffic::add(const Traffic& core, int64_t cores) {
  if (core.read > 0) first_read = read == 0 || first_read == core.first_read ? core.first_read : differs_by_core;
  allocation = core.allocation;
  size = core.size;
  read += core.read * cores;
  written += core.written * cores;
  wasted_in_reads += core.wasted_in_reads * cores;
  bypasses_l2 = bypasses_l2 || core.bypasses_l2;
  distant_returns = std::max(distant_returns, core.distant_returns);
}

MemoryTime L2Cache::serve(const std::vector<Traffic>& launch, const Chip& chip) {
  std::map<uintptr_t, int64_t> touched;
  int64_t footprint = 0;
  for (const Traffic& tensor : launch) {
    const int64_t bytes = std::max(tensor.read - tensor.wasted_in_reads, tensor.written);
    if (!tensor.bypasses_l2) footprint += touched[tensor.allocation] = std::min(bytes, tensor.size);
  }
  const int64_t excess = std::max<int64_t>(footprint - (chip.l2_mib << 20), 0);

  int64_t misses = 0;
  int64_t hits = 0;
  int64_t writes = 0;
  int64_t writes_to_hbm = 0;
  int64_t first_writes = 0;
  for (const Traffic& tensor : launch) {
    const double passes = real(tensor.read - tensor.wasted_in_reads) / real(std::max<int64_t>(tensor.size, 1));
    writes += tensor.written;
    if (tensor.bypasses_l2) {
      const double slowdown =
          tensor.first_read == differs_by_core ? figures::shared_uncached_reads : figures::uncached_reads_in_step;
      misses += std::llround(real(tensor.read) * (passes > 2 ? slowdown : 1));
      writes_to_hbm += tensor.written;
      continue;
    }
    // Cores that read the same bytes do so at about the same time, so only the first of them misses.
    const bool is_there =
        holds(tensor.allocation) || (tensor.written >= std::min(tensor.read, tensor.size) && passes > 1);
    const int64_t missed_passes = (is_there ? 0 : 1) + (excess > 0 ? tensor.distant_returns : 0);
    const int64_t missed =
        passes == 0 ? 0 : std::llround(real(tensor.read) * std::min(1.0, real(missed_passes) / passes));
    misses += missed;
    hits += tensor.read - missed;
    first_writes += std::min(tensor.written, tensor.size);
  }
  writes_to_hbm += std::min(first_writes, excess);

  touched.merge(bytes_);
  int64_t kept = 0;
  for (const auto& entry : touched) kept += entry.second;
  bytes_ = kept <= chip.l2_mib << 20 ? std::move(touched) : std::map<uintptr_t, int64_t>();
  const double reading = real(misses) / hbm_bytes_per_microsecond(chip) + real(hits) / l2_bytes_per_microsecond(chip);
  // Writes that stay in L2 go on while reads wait for HBM.
  return {reading, std::max(real(writes_to_hbm) / hbm_bytes_per_microsecond(chip),
                            real(writes + misses + hits) / l2_bytes_per_microsecond(chip) - reading)};
}

void CoreTraffic::reset(const L2Cache& cache, int64_t cores, const Chip& chip) {
  cache_ = &cache;
  cores_ = cores;
  share_of_l2_ = (chip.l2_mib << 20) / cores;
  bytes_moved_ = 0;
  by_allocation_.clear();
}

Traffic& CoreTraffic::traffic_of(const GlobalRef& tensor) {
  const auto found = std::ranges::find(by_allocation_, tensor.allocation, &Traffic::allocation);
  if (found != by_allocation_.end()) return *found;
  return by_allocation_.emplace_back(Traffic{tensor.allocation, static_cast<int64_t>(tensor.allocation_bytes)});
}

uintptr_t CoreTraffic::cache_offset(const GlobalRef& tensor) {
  const Traffic& traffic = traffic_of(tensor);
  return offset_in_cache(&traffic - by_allocation_.data(), traffic.allocation);
}

uintptr_t CoreTraffic::cache_offset(uintptr_t address) const {
  for (size_t place = 0; place < by_allocation_.size(); ++place) {
    const Traffic& traffic = by_allocation_[place];
    if (address - traffic.allocation < static_cast<uintptr_t>(traffic.size))
      return offset_in_cache(place, traffic.allocation);
  }
  return 0;
}

CallCost CoreTraffic::copy(const Bursts& bursts, Pipe pipe, bool is_on_a_cube_core) {
  const GlobalRef& tensor = bursts.tensor;
  Traffic& traffic = traffic_of(tensor);
  const int64_t bytes = bursts.length * bursts.count;
  const int64_t count = bursts.period == bursts.length ? 1 : bursts.count;
  const int64_t wasted =
      wasted_bytes(tensor.address - tensor.allocation, count == 1 ? bytes : bursts.length, bursts.period, count);
  double rate = pipe == Pipe::fixpipe ? figures::fixpipe_rate : figures::store_rate;
  double latency = figures::store_latency;
  if (pipe == Pipe::copy_in) {
    // Cores run one after another here, so what others have read is judged by this core's share.
    const bool hits = !tensor.bypasses_l2 && (traffic.read * cores_ > 2 * traffic.size || traffic.written > 0 ||
                                              cache_->holds(traffic.allocation));
    rate = !hits ? figures::miss_rate : is_on_a_cube_core ? figures::cube_load_rate : figures::load_rate;
    latency = hits ? figures::hit_latency : figures::miss_latency;
    if (traffic.read == 0) traffic.first_read = tensor.address;
    if (tensor.address == traffic.first_read) {
      if (traffic.read > 0 && bytes_moved_ - traffic.bytes_at_first_read > share_of_l2_) ++traffic.distant_returns;
      traffic.bytes_at_first_read = bytes_moved_;
    }
    traffic.read += bytes + wasted;
    traffic.wasted_in_reads += wasted;
  } else {
    traffic.written += bytes + wasted;
  }
  bytes_moved_ += bytes;
  traffic.bypasses_l2 = tensor.bypasses_l2;
  const double work = real(bytes) / rate;
  const double cycles = std::max(real(bytes + wasted) / rate, real(count) * figures::burst_interval);
  // The waste of a single short burst is no matter of alignment, but of the tile's size.
  const double waste = count == 1 && bytes < figures::l2_line_bytes ? 0 : cycles - work;
  return {work, waste, std::max(cycles, figures::copy_interval) - work - waste, latency, real(bytes)};
}

double floor_microseconds(double input_bytes, double output_bytes, const Chip& chip) {
  // Outputs may stay in L2.
  const double hbm_bytes = input_bytes + std::max(0.0, output_bytes - l2_bytes(chip));
  const double memory = std::max(hbm_bytes / hbm_bytes_per_microsecond(chip),
                                 (input_bytes + output_bytes) / l2_bytes_per_microsecond(chip));
  const double on_one_core =
      std::max(input_bytes / figures::miss_rate, output_bytes / figures::store_rate) / chip.speed.megahertz;
  // More cores move more, but make a longer launch.
  double least = HUGE_VAL;
  for (int cores = 1; cores <= chip.vector_cores(); ++cores)
    least = std::min(least, figures::launch_microseconds_per_core * cores + std::max(memory, on_one_core / cores));
  return figures::launch_microseconds + least;
}

}  // namespace opsmith::emulator
