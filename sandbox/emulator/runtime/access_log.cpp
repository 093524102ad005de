#include "sandbox/emulator/runtime/access_log.hpp"

#include <bit>
#include <cstring>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/global_memory.hpp"

namespace opsmith::emulator {
namespace {

// A flag of floats is a block or a cache line. One of integers may be an array with a line for each core.
constexpr int64_t max_float_flag_bytes = 128;
constexpr int64_t max_integer_flag_bytes = 4096;

int64_t offset_in(uintptr_t allocation, const uint8_t* address) {
  return static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) - allocation);
}

// A repeat of the latest access takes its place, so that polling does not fill the log.
size_t put_in(LineLog& line, const LoggedAccess& access) {
  constexpr size_t half = LineLog::kept_at_each_end;
  std::vector<LoggedAccess>& all = line.accesses;
  if (all.empty() || all[line.latest].range != access.range || all[line.latest].phase != access.phase) {
    if (all.size() < 2 * half) {
      line.latest = all.size();
      all.emplace_back();
    } else {
      line.latest = half + (line.latest + 1) % half;
      line.has_gaps = true;
    }
  }
  all[line.latest] = access;
  return line.latest;
}

}  // namespace

void StoredBytes::reset(const ByteRange& range) {
  range_ = range;
  grid_shift_ = static_cast<int>(
      std::bit_width(static_cast<uint64_t>(std::max(2 * edge, divide_up(range.size(), grid_words)) - 1)));
  known_words_ = 0;
}

void StoredBytes::keep(const ByteRange& part, const uint8_t* data) {
  const auto keep_edge = [&](const ByteRange& whole, uint8_t* kept) {
    const ByteRange both = whole.within(part);
    if (both.size() <= 0) return;
    const uint8_t* const from = data + (both.begin - part.begin);
    // A constant size is copied without a call.
    if (both.size() == edge)
      std::memcpy(kept, from, edge);
    else
      std::memmove(kept + (both.begin - whole.begin), from, both.size());
  };
  keep_edge(head(), head_.data());
  if (range_.size() <= edge) return;
  keep_edge(tail(), tail_.data());
  const ByteRange both = range_.within(part);
  for (int64_t at = (both.begin + grid_step() - 1) & -grid_step(); at + word_bytes <= both.end; at += grid_step()) {
    const int64_t word = (at >> grid_shift_) % grid_words;
    std::memcpy(words_[word].data(), data + (at - part.begin), word_bytes);
    known_words_ |= 1U << word;
  }
}

std::optional<uint8_t> StoredBytes::at(int64_t offset) const {
  if (offset < head().end) return head_[offset - range_.begin];
  if (offset >= tail().begin) return tail_[offset - tail().begin];
  const int64_t word = (offset >> grid_shift_) % grid_words;
  const int64_t byte = offset & (grid_step() - 1);
  if (byte >= word_bytes || offset - byte < range_.begin || (known_words_ >> word & 1) == 0) return std::nullopt;
  return words_[word][byte];
}

bool StoredBytes::is_same_as(const StoredBytes& other) const {
  if (range_ != other.range_ || known_words_ != other.known_words_) return false;
  for (uint32_t left = known_words_; left != 0; left &= left - 1) {
    if (words_[std::countr_zero(left)] != other.words_[std::countr_zero(left)]) return false;
  }
  return std::memcmp(head_.data(), other.head_.data(), head().size()) == 0 &&
         std::memcmp(tail_.data(), other.tail_.data(), tail().size()) == 0;
}

void AccessLog::reset(const Core& core) {
  identity = core.identity;
  events = {};
  has_too_many_lines = false;
  line_count_ = open_count_ = count_ = phase_ = 0;
  scalar_accesses_left_ = core.storage->cache.unit.global_accesses_left;
}

LineLog* AccessLog::line_for(const Call& call, const GlobalRef& tensor, bool is_store) {
  for (LineLog& line : std::span(lines_.data(), line_count_)) {
    if (line.call.site.line() == call.site.line() && line.allocation == tensor.allocation &&
        line.is_store == is_store && line.call.site.file() == call.site.file()) {
      return &line;
    }
  }
  if (line_count_ == max_lines) {
    has_too_many_lines = true;
    return nullptr;
  }
  if (line_count_ == lines_.size()) lines_.emplace_back();
  LineLog& line = lines_[line_count_++];
  line.call = call;
  line.allocation = tensor.allocation;
  line.is_store = is_store;
  line.began_unwritten = is_store && began_unwritten(tensor.allocation);
  line.extent = {std::numeric_limits<int64_t>::max(), 0};
  line.has_gaps = false;
  line.accesses.clear();
  return &line;
}

void AccessLog::add(const Core& core, const Access& access, const GlobalRef& tensor) {
  notice_scalar_accesses(core);
  end_store();
  const Footprint& bytes = access.bytes;
  const int64_t start = offset_in(tensor.allocation, bytes.start);
  // The slack after a tensor is nobody's.
  const ByteRange allocation{0, static_cast<int64_t>(tensor.allocation_bytes)};
  const ByteRange reach = allocation.within({start, start + bytes.reach()});
  LineLog* const line = reach.size() > 0 ? line_for(access.call, tensor, access.use != Use::read) : nullptr;
  if (line == nullptr) return;
  line->extent = {std::min(line->extent.begin, reach.begin), std::max(line->extent.end, reach.end)};
  if (!line->is_store) {
    put_in(*line, {reach, ++count_, phase_});
    return;
  }

  // A flag needs a known value to start from. Integers that look unwritten may have been set to -1.
  const bool lands_on_garbage = line->began_unwritten && core.waits_for_other_cores == 0;
  const bool may_be_flag = is_narrow_float(tensor.type) ? bytes.length <= max_float_flag_bytes && !lands_on_garbage
                                                        : bytes.length <= max_integer_flag_bytes;
  ++count_;
  if (may_be_flag) add_event(&Events::flag_stores);
  storing_ = line;
  skipped_begin_ = skipped_end_ = nullptr;
  for (int64_t run = 0; run < bytes.count; ++run) {
    if (run == runs_at_each_end && bytes.count > 2 * runs_at_each_end) {
      skipped_begin_ = bytes.start + run * bytes.period;
      run = bytes.count - runs_at_each_end;
      skipped_end_ = bytes.start + run * bytes.period;
      line->has_gaps = true;
    }
    const int64_t begin = start + run * bytes.period;
    const ByteRange range = allocation.within({begin, begin + bytes.length});
    if (range.size() <= 0) break;
    const size_t index = put_in(*line, {range, count_, phase_, Atomic::none, may_be_flag});
    if (index == line->stored.size()) line->stored.emplace_back();
    line->stored[index].reset(range);
    open_runs_[open_count_++] = index;
  }
}

void AccessLog::keep_bytes(const uint8_t* dst, const uint8_t* src, int64_t bytes, Atomic atomic) {
  for (const size_t index : std::span(open_runs_.data(), open_count_)) {
    const int64_t begin = offset_in(storing_->allocation, dst);
    LoggedAccess& run = storing_->accesses[index];
    if (!run.range.overlaps({begin, begin + bytes})) continue;
    run.atomic = atomic;
    storing_->stored[index].keep({begin, begin + bytes}, src);
  }
}

void AccessLog::add_barrier(const Core& core, bool vector_cores_only) {
  constexpr uint64_t full_barrier = uint64_t{1} << 32;
  phase_ += vector_cores_only ? 1 : full_barrier;
  events.has_met_other_blocks = true;
  // Another vector core may pass it on to a cube core.
  if (vector_cores_only && core.follows_other_kind) add_event(&Events::flag_sets);
}

void AccessLog::notice_scalar_accesses(const Core& core) {
  const int32_t left = core.storage->cache.unit.global_accesses_left;
  if (left != scalar_accesses_left_) add_event(&Events::global_scalar);
  scalar_accesses_left_ = left;
}

void log_event(EventPositions AccessLog::Events::* kind) {
  if (AccessLog* const log = current_core().log) log->add_event(kind);
}

}  // namespace opsmith::emulator
