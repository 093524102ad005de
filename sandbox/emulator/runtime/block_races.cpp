#include "sandbox/emulator/runtime/block_races.hpp"

#include <tuple>

#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {
namespace {

// An access is compared with so many of the stores that start nearest to it, which keeps the search linear.
constexpr ptrdiff_t compared_stores = 8;

// A logged access, with where it is from.
struct CoreAccess {
  const AccessLog* core;
  const LineLog* line;
  const LoggedAccess* access;
  // Its allocation, phase and start, copied here to make sorting quick.
  std::tuple<uintptr_t, uint64_t, int64_t> place;

  const ByteRange& range() const { return access->range; }
  bool is_atomic() const { return access->atomic != Atomic::none; }
  const StoredBytes& stored() const { return line->stored[access - line->accesses.data()]; }
  bool meets(const CoreAccess& other) const {
    return line->allocation == other.line->allocation && access->phase == other.access->phase &&
           range().overlaps(other.range());
  }
};

int64_t block_of(const CoreIdentity& core) {
  return core.block_index / core.sub_block_count;
}

// Adding zeros to a neighbour's part is a known way to store a tail, and so is the like with a maximum.
bool has_effect_at(const CoreAccess& store, int64_t offset) {
  constexpr uint8_t all_but_sign = 0x7f;
  if (!store.is_atomic()) return true;
  return store.access->atomic == Atomic::add && (store.stored().at(offset).value_or(0) & all_but_sign) != 0;
}

bool order_matters_at(const CoreAccess& one, const CoreAccess& other, int64_t offset) {
  if (one.is_atomic() || other.is_atomic()) return has_effect_at(one, offset) && has_effect_at(other, offset);
  const std::optional<uint8_t> byte = one.stored().at(offset);
  return byte && other.stored().at(offset).value_or(*byte) != *byte;
}

// Looks at the ends of the overlap, and at the words of the coarser grid.
std::optional<int64_t> find_contested_byte(const CoreAccess& one, const CoreAccess& other) {
  const ByteRange both = one.range().within(other.range());
  const int64_t step = std::max(one.stored().grid_step(), other.stored().grid_step());
  const int64_t tail = both.end - StoredBytes::edge;
  for (int64_t at = both.begin; at < both.end; ++at) {
    if (at >= both.begin + StoredBytes::edge && at < tail && (at & (step - 1)) >= StoredBytes::word_bytes) {
      at = std::min(tail, (at | (step - 1)) + 1);
    }
    if (order_matters_at(one, other, at)) return at;
  }
  return std::nullopt;
}

bool may_store_in(const AccessLog& core, uintptr_t allocation, const ByteRange& range) {
  return std::ranges::any_of(core.lines(), [&](const LineLog& line) {
    const auto is_there = [&](const LoggedAccess& store) { return store.range.overlaps(range); };
    return line.is_store && line.allocation == allocation && line.extent.overlaps(range) &&
           (line.has_gaps || std::ranges::any_of(line.accesses, is_there));
  });
}

// Tiles are often read with a rim that nothing uses. So a load counts only by its first byte, and not if it, or the
// first load of its line, starts within a block of what the core stores itself.
bool may_be_rim(const CoreAccess& load) {
  const auto starts_in_own_part = [&](const ByteRange& range) {
    return may_store_in(*load.core, load.line->allocation, range.within({range.begin, range.begin + block_bytes}));
  };
  return starts_in_own_part(load.range()) || starts_in_own_part(load.line->accesses.front().range);
}

// There a rim or an unused prefetch cannot be told from a load that matters.
bool is_in_place(const CoreAccess& store) {
  return std::ranges::any_of(store.core->lines(), [&](const LineLog& line) {
    return !line.is_store && line.allocation == store.line->allocation && line.extent.overlaps(store.range()) &&
           line.accesses.front().number < store.access->number;
  });
}

class BlockRaceSearch {
 public:
  BlockRaceSearch(std::span<const AccessLog> logs, std::string (*describe)(size_t)) : logs_(logs), describe_(describe) {
    std::vector<uintptr_t> written;
    for (const AccessLog& core : logs) {
      blocks_may_meet_ |= core.events.has_met_other_blocks || core.events.global_scalar.any();
      scalars_may_signal_ |= core.events.global_scalar.last > 0;
      for (const LineLog& line : core.lines()) {
        if (!line.is_store) continue;
        if (std::ranges::find(written, line.allocation) == written.end()) written.push_back(line.allocation);
        append(stores_, core, line);
      }
    }
    for (const AccessLog& core : logs) {
      for (const LineLog& line : core.lines()) {
        if (!line.is_store && std::ranges::find(written, line.allocation) != written.end()) append(loads_, core, line);
      }
    }
    std::ranges::stable_sort(stores_, {}, &CoreAccess::place);
  }

  // Whether a core copies in what may be another's flag, and then looks at it.
  bool may_poll_by_copying() const {
    return std::ranges::any_of(loads_, [&](const CoreAccess& load) {
      if (!load.core->events.local_scalar.any_after(*load.access)) return false;
      const auto is_flag = [&](const CoreAccess& store) {
        return store.access->may_be_flag && store.core != load.core && store.meets(load);
      };
      return std::any_of(step_back(first_store_after(load, load.range().begin - 1)),
                         first_store_after(load, load.range().end - 1), is_flag);
    });
  }

  void note_stores() const {
    for (auto one = stores_.begin(); one != stores_.end(); ++one) {
      for (auto other = one + 1; other != stores_.end() && other - one <= compared_stores && one->meets(*other);
           ++other) {
        if ((one->is_atomic() && other->is_atomic()) || !are_concurrent(*one, *other)) continue;
        // Then the other stands for both from here on.
        if (!one->is_atomic() && !other->is_atomic() && one->stored().is_same_as(other->stored())) break;
        const std::optional<int64_t> offset = find_contested_byte(*one, *other);
        if (offset && !is_replaced(*one, *offset) && !is_replaced(*other, *offset)) note_stores(*one, *other, *offset);
      }
    }
  }

  void note_loads() const {
    for (const CoreAccess& load : loads_) {
      const int64_t offset = load.range().begin;
      const auto last = first_store_after(load, offset);
      const auto store = std::find_if(step_back(last), last, [&](const CoreAccess& each) {
        return each.meets(load) && are_concurrent(each, load) && has_effect_on(each, load) && !is_in_place(each);
      });
      if (store == last || may_be_rim(load)) continue;
      note_race(load, "reads", *store, offset, "stores",
                "Put SyncAll between the store and the load, in every block, or use two launches");
    }
  }

 private:
  using Iterator = std::vector<CoreAccess>::const_iterator;

  static void append(std::vector<CoreAccess>& list, const AccessLog& core, const LineLog& line) {
    for (const LoggedAccess& access : line.accesses)
      list.push_back({&core, &line, &access, {line.allocation, access.phase, access.range.begin}});
  }

  // On the load's first word.
  static bool has_effect_on(const CoreAccess& store, const CoreAccess& load) {
    const ByteRange both = store.range().within(load.range());
    for (int64_t at = both.begin; at < std::min(both.end, both.begin + StoredBytes::word_bytes); ++at) {
      if (has_effect_at(store, at)) return true;
    }
    return false;
  }

  Iterator first_store_after(const CoreAccess& load, int64_t offset) const {
    const std::tuple place(load.line->allocation, load.access->phase, offset);
    return std::ranges::upper_bound(stores_, place, {}, &CoreAccess::place);
  }

  Iterator step_back(Iterator from) const { return from - std::min(compared_stores, from - stores_.begin()); }

  // Flags are not matched with their waits: it is enough that one core may signal after, and the other wait before.
  bool may_precede(const CoreAccess& earlier, const CoreAccess& later) const {
    const AccessLog::Events& sender = earlier.core->events;
    const AccessLog::Events& receiver = later.core->events;
    const bool may_signal = sender.flag_sets.any_after(*earlier.access) ||
                            sender.flag_stores.any_after(*earlier.access) ||
                            sender.global_scalar.any_after(*earlier.access);
    const bool may_wait = receiver.flag_waits.any_before(*later.access) ||
                          receiver.global_scalar.any_before(*later.access) ||
                          (scalars_may_signal_ && receiver.local_scalar.any_before(*later.access));
    return may_signal && may_wait;
  }

  // For two of one phase.
  bool are_concurrent(const CoreAccess& one, const CoreAccess& other) const {
    if (one.core == other.core) return false;
    const bool share_block = block_of(one.core->identity) == block_of(other.core->identity);
    // cross_core_races.cpp follows these, flag by flag.
    if (share_block && one.core->identity.is_cube != other.core->identity.is_cube) return false;
    return (!share_block && !blocks_may_meet_) || (!may_precede(one, other) && !may_precede(other, one));
  }

  // Whether its own core stores there again, or any core may after a barrier.
  bool is_replaced(const CoreAccess& store, int64_t offset) const {
    const ByteRange byte{offset, offset + 1};
    for (const AccessLog& core : logs_) {
      for (const LineLog& line : core.lines()) {
        if (!line.is_store || line.allocation != store.line->allocation || !line.extent.overlaps(byte)) continue;
        const auto replaces = [&](const LoggedAccess& later) {
          if (later.atomic != Atomic::none) return false;
          if (later.phase > store.access->phase) return line.has_gaps || later.range.overlaps(byte);
          return &core == store.core && later.number > store.access->number && later.range.overlaps(byte);
        };
        if (std::ranges::any_of(line.accesses, replaces)) return true;
      }
    }
    return false;
  }

  void note_stores(const CoreAccess& one, const CoreAccess& other, int64_t offset) const {
    if (one.is_atomic() || other.is_atomic()) {
      return note_race(one.is_atomic() ? one : other, "adds to", one.is_atomic() ? other : one, offset, "overwrites",
                       "Put SyncAll between them, in every block, or clear the tensor before the launch");
    }
    note_race(one, "writes", other, offset, "gives another value",
              "Store only the block's own elements, with DataCopyPad if they are no multiple of 32 bytes, or put "
              "SyncAll between the stores");
  }

  void note_race(const CoreAccess& subject, const char* verb, const CoreAccess& store, int64_t offset,
                 const char* store_verb, const char* cure) const {
    const Call& call = subject.line->call;
    const std::string opening = std::string("lacks synchronisation between blocks: it ") + verb;
    if (!wants_note(call, Concern::hazard, opening)) return;
    record_note(call, Concern::hazard, opening, describe_(subject.core - logs_.data()),
                text(opening, " byte ", offset, " of a tensor in global memory, which ", Access{store.line->call},
                     ", on ", describe_(store.core - logs_.data()), ", ", store_verb, ". ", cure));
  }

  std::span<const AccessLog> logs_;
  std::string (*describe_)(size_t);
  std::vector<CoreAccess> stores_;  // by place
  std::vector<CoreAccess> loads_;   // from allocations that are stored to
  bool blocks_may_meet_ = false;    // if not, all flags stay within a block
  bool scalars_may_signal_ = false;
};

}  // namespace

void note_block_races(std::span<const AccessLog> logs, std::string (*describe)(size_t rank)) {
  // A line that was left out may be the one that synchronises.
  if (std::ranges::any_of(logs, &AccessLog::has_too_many_lines)) return;
  const BlockRaceSearch search(logs, describe);
  if (search.may_poll_by_copying()) return;
  search.note_stores();
  search.note_loads();
}

}  // namespace opsmith::emulator
