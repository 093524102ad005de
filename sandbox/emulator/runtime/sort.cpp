// Sorting and merging records of a score and an index. Larger scores come first, and equal ones keep their order.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "sandbox/emulator/cost/call_timing.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

constexpr int64_t max_list_length = 4095;

struct Record {
  uint32_t score;  // a half is in the low bits
  uint32_t index;
};
constexpr int64_t record_bytes = sizeof(Record);

// NaN counts as the largest, so that the order is total.
bool outranks(const Record& a, const Record& b, DType type) {
  const auto value = [&](const Record& record) {
    return type == DType::half ? HalfFormat::widen(record.score) : float_from_bits(record.score);
  };
  return !std::isnan(value(b)) && !(value(a) <= value(b));
}

}  // namespace

void sort_groups(const Call& call, const LocalRef& dst, const LocalRef& scores, const LocalRef& indices, int64_t count,
                 int64_t group) {
  constexpr int64_t max_count = 255 * 32;
  if (count < 0 || count > max_count) fault(call, "got ", count / 32, " repeats; they run from 0 to 255");
  if (!current_core().has(Memory::ub) || count == 0) return;
  const int64_t size = size_of(scores.type);
  const uint8_t* const in = vector_input(call, "the scores", scores, count * size);
  const uint8_t* const places = vector_input(call, "the indices", indices, count * size_of(DType::uint32));
  uint8_t* const out = vector_output(call, "dst", dst, count * record_bytes);
  charge(call, count * work_of::slow_element);
  std::vector<Record> records(count);
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(&records[i].score, in + i * size, size);
    std::memcpy(&records[i].index, places + i * size_of(DType::uint32), sizeof(uint32_t));
  }
  for (auto first = records.begin(); first != records.end(); first += group) {
    std::stable_sort(first, first + group,
                     [&](const Record& a, const Record& b) { return outranks(a, b, scores.type); });
  }
  std::memcpy(out, records.data(), count * record_bytes);
}

void merge_records(const Call& call, const LocalRef& dst, const MergeLists& sources) {
  const int bits = sources.valid_bits;
  if (bits != 3 && bits != 7 && bits != 15)
    fault(call, "got validBit ", bits, "; it is 3, 7 or 15 for 2, 3 or 4 lists");
  if (!current_core().has(Memory::ub) || sources.repeats <= 0) return;
  const int lists = std::popcount(static_cast<unsigned>(bits));
  int64_t total = 0;
  for (int list = 0; list < lists; ++list) {
    if (sources.lengths[list] > max_list_length) {
      fault(call, "got a list of ", sources.lengths[list], " records; the limit is ", max_list_length);
    }
    total += sources.lengths[list];
  }
  const bool can_repeat = lists == 4 && !sources.stops_when_one_ends &&
                          std::equal(sources.lengths, sources.lengths + 3, sources.lengths + 1);
  const int64_t repeats = can_repeat ? sources.repeats : 1;
  if (repeats != sources.repeats)
    note(call, "ran once, not ", sources.repeats, " times: repeats need four equal lists and no suspension");

  const Record* heads[4] = {};
  for (int list = 0; list < lists; ++list) {
    if (sources.lengths[list] == 0) continue;
    const Runs runs{sources.lengths[list] * record_bytes, total * record_bytes, repeats};
    heads[list] =
        reinterpret_cast<const Record*>(vector_input(call, "a list", sources.lists[list], runs, record_bytes));
    note_if_overlapping(call, dst, sources.lists[list], runs.length / size_of(dst.type));
  }
  charge(call, repeats * total * work_of::slow_element);
  // With suspension, how much is written depends on the data.
  auto* const out = reinterpret_cast<Record*>(vector_bytes(call, "dst", dst, 0));
  const int64_t room = (dst.buffer_bytes - dst.offset) / record_bytes;
  uint16_t* const taken = current_core().results.merged;
  int64_t written = 0;
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    std::fill_n(taken, 4, 0);
    const auto next_of = [&](int list) { return heads[list][repeat * total + taken[list]]; };
    for (int64_t left = total; left > 0; --left) {
      int best = -1;
      for (int list = 0; list < lists; ++list) {
        if (taken[list] < sources.lengths[list] && (best < 0 || outranks(next_of(list), next_of(best), dst.type)))
          best = list;
      }
      if (written == room) vector_bytes(call, "dst", dst, repeats * total * record_bytes);
      out[written++] = next_of(best);
      if (++taken[best] == sources.lengths[best] && sources.stops_when_one_ends) break;
    }
  }
  record_use(call, "dst", dst, Pipe::vector, Use::write, written * record_bytes);
  time_vector_operand(call, dst, Use::write, divide_up(written * record_bytes, repeat_bytes));
}

void split_records(const Call& call, const LocalRef& scores, const LocalRef& indices, const LocalRef& records,
                   int64_t count) {
  if (!current_core().has(Memory::ub) || count == 0) return;
  const int64_t size = size_of(scores.type);
  const auto* const in =
      reinterpret_cast<const Record*>(vector_input(call, "the records", records, count * record_bytes));
  uint8_t* const values = vector_output(call, "the values", scores, count * size);
  auto* const places =
      reinterpret_cast<uint32_t*>(vector_output(call, "the indices", indices, count * size_of(DType::uint32)));
  for (int64_t i = 0; i < count; ++i) {
    const Record record = in[i];
    std::memcpy(values + i * size, &record.score, size);
    places[i] = record.index;
  }
}

}  // namespace opsmith::emulator
