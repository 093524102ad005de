#include "sandbox/emulator/cost/timeline.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sandbox/emulator/cost/figures.hpp"

namespace opsmith::emulator {
namespace {

// Less than this between two calls is the work of preparing a call, and not worth a line of the report.
// Twice as much can be the work on one element.
constexpr double least_cycles_of_a_loop = 100;

constexpr size_t place_of(Pipe pipe) {
  return static_cast<size_t>(pipe);
}

}  // namespace

void Timeline::reset(size_t most_events) {
  now_ = figures::block_start;
  free_ = done_ = busy_ = busy_with_products_ = {};
  unit_.code = {};
  unit_.lone_misses = unit_.following_misses = unit_.access_of_latest_miss = 0;
  std::memset(unit_.cached_lines, 0, sizeof unit_.cached_lines);
  std::memset(unit_.recent_raw_lines, 0, sizeof unit_.recent_raw_lines);
  restart_element_counts();
  latest_element_.api = nullptr;
  unsampled_cycles_ = unsampled_elements_ = product_cycles_ = products_done_ = 0;
  lines_.clear();
  events_.clear();
  most_events_ = most_events;
}

void Timeline::run(const Call& call, Pipe pipe, const CallCost& cost) {
  issue(figures::issue);
  const size_t place = place_of(pipe);
  const double start = std::max(now_, free_[place]);
  free_[place] = start + cost.overhead + cost.work + cost.waste;
  // A pipe counts as busy while any call is under way, so latency that another call hides is free.
  const double busy_from = std::max(start, done_[place]);
  done_[place] = std::max(done_[place], free_[place] + cost.latency);
  const double cycles = done_[place] - busy_from;
  busy_[place] += cycles;
  LineCost& line = line_of(call, pipe);
  line.calls += 1;
  line.cycles += cycles;
  line.work += cost.work;
  line.waste += cost.waste;
  line.bytes += cost.bytes;
  trace(call, pipe, busy_from, cycles);
}

double Timeline::signal(Pipe from) {
  catch_up();
  const size_t place = place_of(from);
  const double time = from == Pipe::all ? std::ranges::max(done_) : std::max(free_[place], done_[place]);
  return std::max(now_, time) + figures::flag_latency;
}

void Timeline::wait(Pipe to, double time) {
  catch_up();
  double& clock = to == Pipe::scalar || to == Pipe::all ? now_ : free_[place_of(to)];
  clock = std::max(clock, time);
}

void Timeline::add_scalar_code() {
  const auto& [integer, floating, division, branch] = unit_.code.operations;
  const int64_t local = local_accesses_left_ - unit_.local_accesses_left;
  const int64_t global = global_accesses_left_ - unit_.global_accesses_left;
  const auto times = [](int64_t count, double each) { return static_cast<double>(count) * each; };
  const double cycles = times(integer, figures::integer_operation) + times(floating, figures::float_operation) +
                        times(division, figures::division) + times(branch, figures::branch) +
                        times(local + unit_.code.local_elements, figures::local_element) +
                        times(global + unit_.code.global_elements, figures::global_element) +
                        times(std::exchange(unit_.lone_misses, 0), figures::lone_miss) +
                        times(std::exchange(unit_.following_misses, 0), figures::following_miss);
  if (unit_.code.loop != nullptr && cycles >= least_cycles_of_a_loop * real(1 + 2 * (local + global))) {
    const Call loop{"a C++ loop", *unit_.code.loop};
    line_of(loop, Pipe::scalar).cycles += cycles;
    trace(loop, Pipe::scalar, now_, cycles);
  } else if (local + global > 0) {
    unsampled_cycles_ += cycles;
    unsampled_elements_ += static_cast<double>(local + global);
    if (latest_element_.api != nullptr) trace(latest_element_, Pipe::scalar, now_, cycles);
  }
  now_ += cycles;
  busy_[place_of(Pipe::scalar)] += cycles;
  unit_.code = {};
  restart_element_counts();
}

void Timeline::sample_elements(const Call& call) {
  latest_element_ = call;
  catch_up();
  LineCost& line = line_of(call, Pipe::scalar);
  line.cycles += std::exchange(unsampled_cycles_, 0);
  line.calls += std::exchange(unsampled_elements_, 0);
}

void Timeline::restart_element_counts() {
  local_accesses_left_ = unit_.local_accesses_left;
  global_accesses_left_ = unit_.global_accesses_left;
}

void Timeline::run_product(const Call& call, const PerPipe& busy, double cycles, bool was_requested) {
  issue(figures::issue);
  const double start = was_requested ? products_done_ : std::max(products_done_, now_ + figures::matmul_request);
  products_done_ = start + cycles;
  product_cycles_ += cycles;
  for (size_t place = 0; place < busy.size(); ++place) busy_with_products_[place] += busy[place];
  const auto* const busiest = std::ranges::max_element(busy);
  LineCost& line = line_of(call, static_cast<Pipe>(busiest - busy.begin()));
  line.is_a_product = true;
  line.calls += 1;
  line.cycles += *busiest;
  line.work += *busiest;
  trace(call, Pipe::cube, start, cycles);
}

double Timeline::finish() {
  if (latest_element_.api != nullptr) sample_elements(latest_element_);
  return std::max(signal(Pipe::all), products_done_);
}

LineCost& Timeline::line_of(const Call& call, Pipe pipe) {
  const auto matches = [&](const LineCost& line) {
    return line.call.site.line() == call.site.line() && line.call.api == call.api && line.pipe == pipe &&
           line.call.site.file() == call.site.file();
  };
  uint16_t& recent = recent_lines_[call.site.line() % recent_lines_.size()];
  if (recent < lines_.size() && matches(lines_[recent])) return lines_[recent];
  const size_t found = std::ranges::find_if(lines_, matches) - lines_.begin();
  if (found == lines_.size()) lines_.push_back({call, pipe});
  recent = static_cast<uint16_t>(found);
  return lines_[found];
}

void Timeline::trace(const Call& call, Pipe pipe, double start, double cycles) {
  if (events_.size() < most_events_) events_.push_back({call, pipe, start, cycles});
}

}  // namespace opsmith::emulator
