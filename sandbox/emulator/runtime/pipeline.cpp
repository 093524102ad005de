#include "sandbox/emulator/runtime/pipeline.hpp"

#include <algorithm>

#include "sandbox/emulator/cost/estimate.hpp"
#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {
namespace {

constexpr std::array<Pipe, Clock::lanes> followed_pipes{Pipe::vector, Pipe::copy_in, Pipe::copy_out,
                                                        Pipe::load,   Pipe::cube,    Pipe::fixpipe};

// Past the end for the scalar unit, and for all pipes together.
constexpr size_t lane_of(Pipe pipe) {
  return std::ranges::find(followed_pipes, pipe) - followed_pipes.begin();
}

void merge(Clock& into, const Clock& from) {
  for (size_t lane = 0; lane < Clock::lanes; ++lane) {
    into.finished[lane] = std::max(into.finished[lane], from.finished[lane]);
  }
}

// Prints what would order two pipes.
struct MissingFlag {
  Pipe from;
  Pipe to;
};

std::ostream& operator<<(std::ostream& stream, const MissingFlag& missing) {
  if (missing.from == Pipe::copy_out && missing.to == Pipe::fixpipe)
    return stream << "Put PipeBarrier<PIPE_ALL> between them";
  return stream << "Put SetFlag and WaitFlag<HardEvent::" << name_of(missing.from) << '_' << name_of(missing.to)
                << "> between them";
}

void report_race(const Access& earlier, const Access& later, const char* role, bool is_always_lost) {
  const MissingFlag missing{earlier.pipe, later.pipe};
  const char* const or_queue = later.is_local ? ", or pass the tensor through a queue" : "";
  if (is_sampling_blocks()) return;  // Nothing is being checked.
  if (is_always_lost) {
    fault(later.call, "lacks synchronisation: it reads ", role, " (", later.bytes.reach(), " bytes) before ", earlier,
          earlier.pipe == Pipe::copy_in ? "" : ", which waits for a copy-in,",
          " has written there. Any card loses this race. ", missing, or_queue);
  }
  note<Concern::hazard>(later.call, "lacks synchronisation: it ", later.use == Use::read ? "reads " : "writes ", role,
                        " (", later.bytes.reach(), " bytes) while ", earlier, " may still be ",
                        earlier.use == Use::read ? "reading" : "writing", " there. ", missing, or_queue);
}

}  // namespace

bool Footprint::overlaps(const Footprint& other) const {
  if (start >= other.start + other.reach() || other.start >= start + reach()) return false;
  for (int64_t run = 0; run < count; ++run) {
    const int64_t from = start - other.start + run * period;
    // The first of the other's runs that ends after `from`.
    const int64_t index = from < other.length ? 0
                          : other.period == 0 ? other.count
                                              : (from - other.length) / other.period + 1;
    if (index < other.count && index * other.period < from + length) return true;
  }
  return false;
}

std::ostream& operator<<(std::ostream& stream, const Access& access) {
  return stream << "the " << access.call.api << " at " << access.call.site.file() << ':' << access.call.site.line();
}

const char* name_of(Pipe pipe) {
  constexpr std::array<const char*, pipe_count> names{"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", "FIX"};
  return names[static_cast<size_t>(pipe)];
}

void Pipeline::reset() {
  issued_ = {};
  clocks_ = {};
  scalar_clock_ = told_other_cores_ = {};
}

const Pipeline::Entry* Pipeline::find_conflict(size_t lane, const Clock& known, const Footprint& bytes,
                                               bool writes) const {
  for (uint64_t tick = issued_[lane]; tick > known.finished[lane] && issued_[lane] - tick < remembered; --tick) {
    const Entry& earlier = recent_[lane][tick % remembered];
    if ((writes || earlier.access.use != Use::read) && bytes.overlaps(earlier.access.bytes)) return &earlier;
  }
  return nullptr;
}

void Pipeline::use(const Access& access, const char* role) {
  constexpr size_t copy_in = lane_of(Pipe::copy_in);
  const size_t own = lane_of(access.pipe);
  const Clock& known = clocks_[own];
  for (size_t lane = 0; lane < lanes; ++lane) {
    const Entry* earlier = lane == own ? nullptr : find_conflict(lane, known, access.bytes, access.use != Use::read);
    if (earlier == nullptr) continue;
    // A copy-in takes hundreds of cycles, and a pipe that does not wait for it starts at once.
    const bool overtakes_copy_in = own != copy_in && earlier->after_copy_in > known.finished[copy_in];
    const bool needs_its_result = access.use != Use::write && earlier->access.use != Use::read;
    report_race(earlier->access, access, role, access.is_local && needs_its_result && overtakes_copy_in);
  }
  const uint64_t tick = ++issued_[own];
  recent_[own][tick % remembered] = {access, own == copy_in ? tick : known.finished[copy_in]};
}

const Access* Pipeline::unfinished_write(Pipe pipe, const Footprint& bytes) const {
  const Entry* const earlier = find_conflict(lane_of(pipe), clocks_[lane_of(pipe)], bytes, false);
  return earlier == nullptr ? nullptr : &earlier->access;
}

Clock Pipeline::finished_before_signal(Pipe from) const {
  const size_t lane = lane_of(from);
  Clock clock = lane < lanes ? clocks_[lane] : scalar_clock_;
  if (lane < lanes) clock.finished[lane] = issued_[lane];
  if (from == Pipe::all) std::ranges::copy(issued_, clock.finished);
  return clock;
}

Clock Pipeline::signal(Pipe from) {
  Clock clock = finished_before_signal(from);
  clock.time = timeline_.signal(from);
  return clock;
}

void Pipeline::wait(Pipe to, const Clock& clock) {
  timeline_.wait(to, clock.time);
  if (const size_t lane = lane_of(to); lane < lanes) return merge(clocks_[lane], clock);
  merge(scalar_clock_, clock);
  for (Clock& of_pipe : clocks_) merge(of_pipe, clock);
}

uint64_t Pipeline::latest(Pipe pipe) const {
  return issued_[lane_of(pipe)];
}

bool Pipeline::signal_follows(Pipe from, Pipe pipe, uint64_t number) const {
  return finished_before_signal(from).finished[lane_of(pipe)] >= number;
}

void Pipeline::signal_other_cores(Pipe from) {
  merge(told_other_cores_, finished_before_signal(from));
}

void Pipeline::let_scalar_unit_wait(const Footprint& bytes) {
  const Clock known = scalar_clock_;
  for (size_t lane = 0; lane < lanes; ++lane) {
    const bool has_forgotten = issued_[lane] > known.finished[lane] + remembered;
    if (has_forgotten || find_conflict(lane, known, bytes, true) != nullptr) order(followed_pipes[lane], Pipe::scalar);
  }
}

}  // namespace opsmith::emulator
