#include "sandbox/emulator/runtime/scalar_cache.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/cross_core_races.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

constexpr size_t max_flushed_lines = 4 * dirty_line_count;

uint8_t* bytes_of(const DirtyLine& line) {
  return reinterpret_cast<uint8_t*>(line.address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

void ScalarCache::reset() {
  if (!is_clean_) std::ranges::fill(unit.lines, DirtyLine());
  unit.local_accesses_left = scalar_accesses_per_charge;
  unit.global_accesses_left = 1;  // so that the cost model learns a line, however few there are
  unit.stored_allocation = 0;
  is_clean_ = true;
  flushed_.clear();
}

void ScalarCache::load(Site site, uintptr_t address) {
  is_clean_ = false;
  DirtyLine& line = unit.line_for(address);
  line = {address - address % cache_line_bytes, 0};
  is_recent_.set(&line - unit.lines);
  WrittenLine& record = loaded_[&line - unit.lines];
  std::memcpy(record.before.data(), bytes_of(line), cache_line_bytes);
  record.site = site;
  record.rank = current_core().rank;
  record.waits = current_core().waits_for_other_cores;
}

void ScalarCache::age() {
  for (size_t index = 0; !is_clean_ && index < dirty_line_count; ++index) {
    if (!is_recent_[index]) unit.lines[index] = {};
  }
  is_recent_.reset();
}

void ScalarCache::flush(uintptr_t address) {
  const auto write_back = [&](DirtyLine& line) {
    if (line.written != 0 && flushed_.size() < max_flushed_lines) {
      flushed_.push_back(loaded_[&line - unit.lines]);
      flushed_.back().line = line;
    }
    line = {};
  };
  if (is_clean_) return;
  if (address == 0) {
    std::ranges::for_each(unit.lines, write_back);
    is_clean_ = true;
  } else if (DirtyLine& line = unit.line_for(address); address - line.address < cache_line_bytes) {
    write_back(line);
  }
}

void lose_shared_lines(std::vector<WrittenLine>& lines, std::string (*describe)(size_t rank)) {
  const auto order = [](const WrittenLine& held) { return std::tuple(held.line.address, held.waits, held.rank); };
  std::ranges::sort(lines, std::greater(), order);
  for (size_t first = 0, next = 0; first < lines.size(); first = next) {
    const WrittenLine& winner = lines[first];
    uint64_t kept = 0;
    for (; next < lines.size() && lines[next].line.address == winner.line.address && lines[next].waits == winner.waits;
         ++next) {
      const WrittenLine& loser = lines[next];
      if (loser.rank == winner.rank) kept |= loser.line.written;
      const uint64_t lost = loser.line.written & ~kept;
      if (lost == 0) continue;
      for (size_t byte = 0; byte < cache_line_bytes; ++byte) {
        if ((lost >> byte & 1) != 0) bytes_of(loser.line)[byte] = loser.before[byte];
      }
      const Call call{"GlobalTensor::SetValue", loser.site};
      if (!wants_note(call, Concern::hazard, "shares")) continue;
      const uintptr_t offset = loser.line.address - locate_global(loser.line.address, DType::uint8).allocation;
      record_note(call, Concern::hazard, "shares", describe(loser.rank),
                  text("lost ", std::popcount(lost), " bytes: ", describe(winner.rank),
                       " wrote to the same 64-byte cache line (at byte ", offset,
                       " of the tensor), and each core writes back whole lines. Give each core whole lines, or write "
                       "with DataCopyPad"));
    }
  }
}

void load_line(Site site, uintptr_t address) {
  forget_shared_stores();  // The store may raise a flag that another core polls.
  current_core().storage->cache.load(site, address);
}

void flush_lines(uintptr_t address) {
  log_event(&AccessLog::Events::global_scalar);  // It is all that shows of a flag behind a raw pointer.
  current_core().storage->cache.flush(address);
}

}  // namespace opsmith::emulator
