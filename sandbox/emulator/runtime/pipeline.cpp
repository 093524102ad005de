#include "sandbox/emulator/runtime/pipeline.hpp"

#include <algorithm>

#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {
namespace {

constexpr std::array followed_pipes{Pipe::vector, Pipe::copy_in, Pipe::copy_out};
constexpr std::array event_names{"V", "MTE2", "MTE3"};

// Past the end for a pipe that is not followed.
size_t lane_of(Pipe pipe) {
  return std::ranges::find(followed_pipes, pipe) - followed_pipes.begin();
}

void merge(Clock& into, const Clock& from) {
  for (size_t lane = 0; lane < followed_pipes.size(); ++lane) {
    into.finished[lane] = std::max(into.finished[lane], from.finished[lane]);
  }
}

bool overlap(const Footprint& a, const Footprint& b) {
  if (a.start >= b.start + b.reach() || b.start >= a.start + a.reach()) return false;
  for (int64_t run = 0; run < a.count; ++run) {
    const int64_t from = a.start - b.start + run * a.period;
    // The first of b's runs that ends after `from`.
    const int64_t index = from < b.length ? 0 : b.period == 0 ? b.count : (from - b.length) / b.period + 1;
    if (index < b.count && index * b.period < from + a.length) return true;
  }
  return false;
}

}  // namespace

void Pipeline::reset() {
  clocks_ = {};
  scalar_clock_ = {};
}

const Pipeline::Access* Pipeline::find_conflict(size_t lane, const Clock& known, const Footprint& bytes,
                                                bool writes) const {
  const uint64_t issued = clocks_[lane].finished[lane];
  for (uint64_t tick = issued; tick > known.finished[lane] && issued - tick < remembered; --tick) {
    const Access& earlier = recent_[lane][tick % remembered];
    if ((writes || earlier.writes) && overlap(bytes, earlier.bytes)) return &earlier;
  }
  return nullptr;
}

void Pipeline::use(const Call& call, const char* role, Pipe pipe, Use use, const Footprint& bytes) {
  const size_t own = lane_of(pipe);
  const bool writes = use != Use::read;
  Clock& clock = clocks_[own];
  merge(clock, scalar_clock_);
  for (size_t lane = 0; lane < lanes; ++lane) {
    const Access* earlier = lane == own ? nullptr : find_conflict(lane, clock, bytes, writes);
    if (earlier == nullptr) continue;
    // Not a fault, since kernels with each kind of race are known to have passed on the chip.
    note<Concern::hazard>(call, "lacks synchronisation: it ", use == Use::write ? "writes " : "reads ", role, " (",
                          bytes.reach(), " bytes) while the ", earlier->call.api, " at ", earlier->call.site.file(),
                          ":", earlier->call.site.line(), " may still be ", earlier->writes ? "writing" : "reading",
                          " there. Pass the tensor through a queue, or put SetFlag and WaitFlag<HardEvent::",
                          event_names[lane], "_", event_names[own], "> between them");
  }
  recent_[own][++clock.finished[own] % remembered] = {bytes, writes, call};
}

Clock Pipeline::signal(Pipe from) const {
  Clock clock = scalar_clock_;
  for (size_t lane = 0; lane < lanes; ++lane) {
    if (from == Pipe::all || lane == lane_of(from)) merge(clock, clocks_[lane]);
  }
  return clock;
}

void Pipeline::wait(Pipe to, const Clock& clock) {
  if (to == Pipe::scalar || to == Pipe::all) merge(scalar_clock_, clock);
  if (const size_t lane = lane_of(to); lane < lanes) merge(clocks_[lane], clock);
}

void Pipeline::let_scalar_unit_wait(const Footprint& bytes) {
  for (size_t lane = 0; lane < lanes; ++lane) {
    const bool has_forgotten = clocks_[lane].finished[lane] > scalar_clock_.finished[lane] + remembered;
    if (has_forgotten || find_conflict(lane, scalar_clock_, bytes, true) != nullptr) {
      merge(scalar_clock_, clocks_[lane]);
    }
  }
}

}  // namespace opsmith::emulator
