#include "sandbox/emulator/runtime/global_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>

#include "opsmith/device.hpp"
#include "sandbox/emulator/cost/estimate.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {
namespace {

constexpr int64_t min_margin = 256 << 10;
constexpr int64_t max_margin = 16 << 20;
constexpr int64_t min_lazy_mapping = 8 << 20;

// A margin of dead pages lies on each side, so that a stray pointer is still traced to the tensor it came from.
struct Allocation {
  uint8_t* data;
  size_t bytes;
  size_t page_bytes;
  size_t margin;
  int open_count = 0;
  bool began_unwritten = false;

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(data); }
  size_t mapped_bytes() const { return page_bytes + 2 * margin; }
  bool has_unwritten_ends() const {
    const size_t edge = std::min<size_t>(bytes, block_bytes);
    const auto is_poison = [](uint8_t byte) { return byte == poison_byte; };
    return std::all_of(data, data + edge, is_poison) && std::all_of(data + bytes - edge, data + bytes, is_poison);
  }
};

struct Heap {
  std::mutex mutex;
  std::map<uintptr_t, Allocation> by_mapping_start;
  int all_open_count = 0;

  Allocation* find(const void* pointer) { return find(reinterpret_cast<uintptr_t>(pointer)); }
  Allocation* find(uintptr_t address) {
    auto found = by_mapping_start.upper_bound(address);
    if (found == by_mapping_start.begin()) return nullptr;
    --found;
    return address - found->first < found->second.mapped_bytes() ? &found->second : nullptr;
  }

  void protect(const Allocation& allocation) const {
    const bool is_open = all_open_count > 0 || allocation.open_count > 0;
    mprotect(allocation.data, allocation.page_bytes, is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
  }

  void change_all_open_count(int change) {
    const std::lock_guard lock(mutex);
    all_open_count += change;
    for (const auto& entry : by_mapping_start) protect(entry.second);
  }
};

// Never destroyed: tensors may be freed while the process exits.
Heap& heap() {
  static Heap& instance = *new Heap;
  return instance;
}

std::atomic<uint64_t> bytes_to_host;

}  // namespace

AllMemoryOpen::AllMemoryOpen() {
  heap().change_all_open_count(1);
  const std::lock_guard lock(heap().mutex);
  for (auto& [start, allocation] : heap().by_mapping_start)
    allocation.began_unwritten = allocation.has_unwritten_ends();
}

AllMemoryOpen::~AllMemoryOpen() {
  heap().change_all_open_count(-1);
}

bool began_unwritten(uintptr_t allocation) {
  const std::lock_guard lock(heap().mutex);
  const Allocation* found = heap().find(allocation);
  return found != nullptr && found->began_unwritten;
}

GlobalRef locate_global(uintptr_t address, DType type) {
  Core* const core = find_current_core();
  ScalarUnit* const unit = core == nullptr ? nullptr : &core->storage->cache.unit;
  const std::lock_guard lock(heap().mutex);
  const Allocation* allocation = heap().find(address);
  GlobalRef tensor{.address = address, .type = type, .scalar_unit = unit};
  if (allocation == nullptr) return tensor;
  tensor.allocation = allocation->address();
  tensor.allocation_bytes = allocation->bytes;
  if (core != nullptr) tensor.cache_offset = core->storage->traffic.cache_offset(tensor);
  return tensor;
}

extern "C" void* opsmith_device_allocate(size_t bytes) {
  if (bytes > static_cast<size_t>(chip().memory_gib) << 30) return nullptr;
  const int64_t page_bytes = round_up(with_slack(static_cast<int64_t>(bytes)), sysconf(_SC_PAGESIZE));
  Allocation allocation{nullptr, bytes, static_cast<size_t>(page_bytes),
                        static_cast<size_t>(std::clamp(page_bytes, min_margin, max_margin))};
  const bool is_lazy = is_sampling_blocks();
  void* mapping = mmap(nullptr, allocation.mapped_bytes(), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (is_lazy ? MAP_NORESERVE : 0), -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  allocation.data = static_cast<uint8_t*>(mapping) + allocation.margin;
  if (mprotect(allocation.data, allocation.page_bytes, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, allocation.mapped_bytes());
    return nullptr;
  }
  // Huge pages make both the poisoning and each later mprotect cheaper.
  madvise(allocation.data, allocation.page_bytes, is_lazy ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  if (!is_lazy) std::memset(allocation.data, poison_byte, allocation.page_bytes);

  const std::lock_guard lock(heap().mutex);
  heap().protect(allocation);
  heap().by_mapping_start.emplace(reinterpret_cast<uintptr_t>(mapping), allocation);
  return allocation.data;
}

extern "C" void opsmith_device_free(void* pointer) {
  const std::lock_guard lock(heap().mutex);
  const Allocation* allocation = heap().find(pointer);
  if (allocation == nullptr || allocation->data != pointer) return;
  munmap(allocation->data - allocation->margin, allocation->mapped_bytes());
  heap().by_mapping_start.erase(allocation->address() - allocation->margin);
}

extern "C" bool opsmith_device_fill_lazily(void* allocation, const void* values, size_t bytes) {
  const std::lock_guard lock(heap().mutex);
  const Allocation* found = heap().find(allocation);
  if (found == nullptr || !is_sampling_blocks()) return false;
  // One small file is mapped over and over. It has several copies, since a process may have only so many mappings.
  const size_t file_bytes = round_up(min_lazy_mapping, static_cast<int64_t>(bytes));
  const int file = memfd_create("opsmith-values", MFD_CLOEXEC);
  bool works = file >= 0;
  for (size_t at = 0; works && at < file_bytes; at += bytes)
    works = write(file, values, bytes) == static_cast<ssize_t>(bytes);
  for (size_t at = 0; works && at < found->page_bytes; at += file_bytes) {
    works = mmap(found->data + at, std::min(file_bytes, found->page_bytes - at), PROT_NONE,
                 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) != MAP_FAILED;
  }
  close(file);
  return works;
}

extern "C" bool opsmith_device_open(const void* address, size_t bytes) {
  const std::lock_guard lock(heap().mutex);
  Allocation* allocation = heap().find(address);
  if (allocation == nullptr) return false;
  const uintptr_t start = reinterpret_cast<uintptr_t>(address) - allocation->address();
  if (start > allocation->bytes || bytes > allocation->bytes - start) return false;
  ++allocation->open_count;
  heap().protect(*allocation);
  return true;
}

extern "C" void opsmith_device_close(const void* address) {
  const std::lock_guard lock(heap().mutex);
  Allocation* allocation = heap().find(address);
  if (allocation == nullptr || allocation->open_count == 0) return;
  --allocation->open_count;
  heap().protect(*allocation);
}

extern "C" uint64_t opsmith_device_bytes_to_host() {
  return bytes_to_host;
}

extern "C" void opsmith_device_count_bytes_to_host(uint64_t bytes) {
  bytes_to_host += bytes;
}

}  // namespace opsmith::emulator
