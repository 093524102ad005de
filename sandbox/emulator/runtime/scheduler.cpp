#include "sandbox/emulator/runtime/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>

#include "opsmith/device.hpp"
#include "opsmith/launch.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/fiber.hpp"
#include "sandbox/emulator/runtime/global_memory.hpp"
#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {
namespace {

constexpr int64_t max_blocks = 65535;
constexpr size_t system_workspace_bytes = 16 << 20;

struct Wait {
  const Call& call;
  const std::function<bool()>& is_ready;
  const std::function<std::string()>& deadlock_message;
};

// A physical core.
struct Slot {
  Fiber fiber;
  CoreStorage storage;
  Core core;
  const Wait* wait = nullptr;
};

enum class Evidence : uint8_t { assumed, implied, declared };
enum class Outcome : uint8_t { running, faulted, retyped };

struct Launch {
  const LaunchRequest& request;
  TaskType type{0, 1};
  Evidence evidence = Evidence::assumed;
  Outcome outcome = Outcome::running;
  std::vector<Signals> signals{};
  std::list<Slot> busy{};

  size_t cores_per_block() const { return type.cube_cores + type.vector_cores; }
  size_t physical_cores() const {
    return type.cube_cores == 0 ? physical_vector_cores : physical_cube_cores * cores_per_block();
  }
};

std::mutex launch_mutex;
std::atomic<uint64_t> launch_count;
std::list<Slot> idle_slots;
Launch* active = nullptr;
thread_local Slot* running = nullptr;

std::string describe(const CoreIdentity& core) {
  if (active->type.cube_cores == 0) return text("block ", core.block_index, " of ", core.block_count);
  if (core.is_cube) return text("cube core, block ", core.block_index, " of ", core.block_count);
  return text("vector core, block ", core.block_index, " of ", core.block_count * core.sub_block_count);
}

[[noreturn]] void abandon(Outcome outcome) {
  active->outcome = outcome;
  running->fiber.suspend();
  std::abort();  // an abandoned fiber is never resumed
}

void list_cores(Launch& launch) {
  const int64_t blocks = launch.request.blocks;
  const int64_t vectors = launch.type.vector_cores;
  launch.signals.clear();
  for (int64_t block = 0; block < blocks; ++block) {
    if (launch.type.cube_cores > 0) launch.signals.push_back({{true, block, blocks, 0, 1}});
    for (int64_t sub = 0; sub < vectors; ++sub)
      launch.signals.push_back({{false, block * vectors + sub, blocks, sub, vectors}});
  }
}

void start_core(Launch& launch, size_t rank) {
  if (idle_slots.empty()) idle_slots.emplace_back();
  launch.busy.splice(launch.busy.end(), idle_slots, idle_slots.begin());
  Slot& slot = launch.busy.back();
  slot.core = Core();
  slot.core.identity = launch.signals[rank].identity;
  slot.core.rank = rank;
  slot.core.storage = &slot.storage;
  slot.wait = nullptr;
  slot.fiber.restart([] { active->request.run_block(active->request.closure); });
}

void report_deadlock(Launch& launch, bool has_unstarted_cores) {
  const Slot& slot = launch.busy.front();
  std::string message = "would hang: " + slot.wait->deadlock_message();
  if (has_unstarted_cores) {
    message += text(". Only ", launch.physical_cores() / launch.cores_per_block(), " of the ", launch.request.blocks,
                    " blocks can run at once; launch no more blocks than the chip has cores");
  }
  record_fault(slot.wait->call, describe(slot.core.identity), message);
  launch.outcome = Outcome::faulted;
}

void run_cores(Launch& launch) {
  list_cores(launch);
  size_t started = 0;
  launch.outcome = Outcome::running;
  while (launch.outcome == Outcome::running && (started < launch.signals.size() || !launch.busy.empty())) {
    const auto ready = std::ranges::find_if(
        launch.busy, [](const Slot& slot) { return slot.wait == nullptr || slot.wait->is_ready(); });
    if (ready != launch.busy.end()) {
      running = &*ready;
      ready->fiber.resume();
      running = nullptr;
      if (ready->wait == nullptr) idle_slots.splice(idle_slots.begin(), launch.busy, ready);
    } else if (started < launch.signals.size() && launch.busy.size() < launch.physical_cores()) {
      start_core(launch, started++);
    } else {
      report_deadlock(launch, started < launch.signals.size());
    }
  }
  idle_slots.splice(idle_slots.end(), launch.busy);
}

// Empty if the request is sound.
std::string objection_to(const LaunchRequest& request) {
  if (request.blocks < 1 || request.blocks > max_blocks) {
    return text("asks for ", request.blocks, " blocks; the count must be from 1 to ", max_blocks);
  }
  for (size_t index = 0; index < request.argument_count; ++index) {
    const auto* pointer = reinterpret_cast<const void*>(request.pointers[index]);  // NOLINT(performance-no-int-to-ptr)
    if (pointer != nullptr && locate_global(pointer, DType::uint8).allocation == 0) {
      return text("argument ", index + 1,
                  " is not device memory: it points to the host or to a freed tensor. Move the "
                  "data (tiling too) to the npu, and keep its tensor alive until after the launch");
    }
  }
  return {};
}

void adopt_task_type(TaskType type, Evidence evidence) {
  const bool differs = type.cube_cores != active->type.cube_cores || type.vector_cores != active->type.vector_cores;
  active->type = type;
  active->evidence = evidence;
  if (differs) abandon(Outcome::retyped);
}

}  // namespace

void run_launch(const LaunchRequest& request) {
  const Call call{"kernel launch", request.site};
  if (running != nullptr) fault(call, "inside a kernel is not possible");
  const std::lock_guard lock(launch_mutex);
  ++launch_count;
  if (opsmith_device_fault() != nullptr) return;
  if (const std::string objection = objection_to(request); !objection.empty()) return record_fault(call, "", objection);

  const AllMemoryOpen open;
  Launch launch{request};
  active = &launch;
  do {
    run_cores(launch);
  } while (launch.outcome == Outcome::retyped);
  active = nullptr;
}

Core& current_core() {
  if (running == nullptr) {
    std::fputs("An AscendC function was called on the host. Launch kernels with <<<blocks, nullptr, stream>>>.\n",
               stderr);
    std::abort();
  }
  return running->core;
}

const CoreIdentity& core_identity() {
  return current_core().identity;
}

void raise_fault(const Call& call, const char* message) {
  const CoreIdentity& identity = core_identity();
  record_fault(call, describe(identity), message);
  abandon(Outcome::faulted);
}

void declare_task_type(TaskType type) {
  current_core();
  if (active->evidence != Evidence::declared) adopt_task_type(type, Evidence::declared);
}

void imply_task_type(TaskType type) {
  current_core();
  if (active->evidence == Evidence::declared) return;
  if (active->evidence == Evidence::implied) {
    type.cube_cores = std::max(type.cube_cores, active->type.cube_cores);
    type.vector_cores = std::max(type.vector_cores, active->type.vector_cores);
  }
  if (type.cube_cores > 0 && type.vector_cores > 0) type.vector_cores = 2;
  adopt_task_type(type, Evidence::implied);
}

std::span<Signals> launch_signals() {
  return active->signals;
}

std::span<Signals> group_signals() {
  const size_t size = active->cores_per_block();
  return launch_signals().subspan(current_core().rank / size * size, size);
}

void wait_until(const Call& call, const std::function<bool()>& is_ready,
                const std::function<std::string()>& deadlock_message) {
  if (is_ready()) return;
  const Wait wait{call, is_ready, deadlock_message};
  running->wait = &wait;
  running->fiber.suspend();
  running->wait = nullptr;
}

uint8_t* system_workspace() {
  if (uint8_t* given = current_core().system_workspace) return given;
  static void* const shared = opsmith_device_allocate(system_workspace_bytes);
  return static_cast<uint8_t*>(shared);
}

void set_system_workspace(uint8_t* workspace) {
  current_core().system_workspace = workspace;
}

extern "C" uint64_t opsmith_device_launches() {
  return launch_count;
}

}  // namespace opsmith::emulator
