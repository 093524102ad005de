#include "sandbox/emulator/runtime/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "opsmith/device.hpp"
#include "opsmith/launch.hpp"
#include "sandbox/emulator/cost/estimate.hpp"
#include "sandbox/emulator/runtime/block_races.hpp"
#include "sandbox/emulator/runtime/controls.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/fiber.hpp"
#include "sandbox/emulator/runtime/global_memory.hpp"
#include "sandbox/emulator/runtime/launch_hook.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/watchdog.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

constexpr int64_t max_blocks = 65535;
// A launch runs on its caller's thread alone for this long, which is ten times what starting a thread takes.
constexpr std::chrono::microseconds time_alone(500);

struct Wait {
  const Call& call;
  const std::function<bool()>& is_ready;
  const std::function<std::string()>& deadlock_message;
};

// A physical core. It stays on the thread that started it.
struct Slot {
  Fiber fiber;
  CoreStorage storage;
  Core core;
  std::thread::id thread;
  const Wait* wait = nullptr;
  bool has_yielded = false;
};

enum class Evidence : uint8_t { assumed, implied, declared };
enum class Outcome : uint8_t { running, deadlocked, retyped };

// One try at running the cores of a launch. The mutex guards all of it.
struct Run {
  std::mutex mutex;
  std::condition_variable changed;
  uint64_t changes = 0;
  Outcome outcome = Outcome::running;
  std::vector<Signals> signals;
  std::list<Slot> busy;
  size_t started = 0;

  std::vector<std::thread> helpers;
  bool has_called_for_help = false;
  int threads = 1;
  int stuck_threads = 0;

  // The fault of the lowest rank is reported, so that it is the same however the threads ran.
  size_t faulted_rank = SIZE_MAX;
  std::string fault;

  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::unordered_set<uint64_t> places_seen;
  std::vector<WrittenLine> written_lines;
  std::span<AccessLog> logs;
  LaunchTiming* timing = nullptr;

  void announce_change() {
    ++changes;
    stuck_threads = 0;
    changed.notify_all();
  }

  void end(Outcome why) {
    if (outcome == Outcome::running) outcome = why;
    announce_change();
  }

  bool wants(size_t rank) const { return outcome == Outcome::running && rank < std::min(faulted_rank, signals.size()); }
};

struct Launch {
  const LaunchRequest& request;
  TaskType type{0, 1};
  Evidence evidence = Evidence::assumed;
  Run* run = nullptr;

  size_t cores_per_block() const { return type.cube_cores + type.vector_cores; }
  size_t physical_cores() const {
    return type.cube_cores == 0 ? chip().vector_cores() : chip().cube_cores * cores_per_block();
  }
};

std::mutex launch_mutex;
std::atomic<uint64_t> launch_count;
std::list<Slot> idle_slots;
std::vector<AccessLog> access_logs;  // by rank; they keep their memory between launches
Launch* active = nullptr;
thread_local Slot* running = nullptr;

std::string describe(size_t rank) {
  const CoreIdentity& core = active->run->signals[rank].identity;
  const bool is_mixed = active->run->signals.front().identity.is_cube;
  const char* kind = !is_mixed ? "" : core.is_cube ? "cube core, " : "vector core, ";
  return text(kind, "block ", core.block_index, " of ", core.block_count * core.sub_block_count);
}

std::span<Signals> running_group() {
  const std::span<Signals> cores = active->run->signals;
  const CoreIdentity& last = cores.back().identity;
  const size_t size = last.is_cube ? 1 : last.sub_block_count + (cores.front().identity.is_cube ? 1 : 0);
  return cores.subspan(current_core().rank / size * size, size);
}

// The core's stack is dropped, not unwound.
[[noreturn]] void abandon_core() {
  running->fiber.suspend();
  std::abort();  // an abandoned fiber is never resumed
}

std::vector<Signals> list_cores(const Launch& launch, const std::vector<int64_t>& blocks_to_run) {
  const int64_t blocks = launch.request.blocks;
  const int64_t vectors = launch.type.vector_cores;
  std::vector<Signals> cores;
  for (const int64_t block : blocks_to_run) {
    if (launch.type.cube_cores > 0) cores.push_back({{true, block, blocks, 0, 1}});
    for (int64_t sub = 0; sub < vectors; ++sub) cores.push_back({{false, block * vectors + sub, blocks, sub, vectors}});
  }
  return cores;
}

void run_core() {
  charge({"kernel launch", active->request.site}, work_of::core + (running->core.rank == 0 ? work_of::launch : 0));
  active->request.run_block(active->request.closure);
  note_raised_flags();
  running->storage.cache.flush(0);
  if (AccessLog* const log = running->core.log) log->notice_scalar_accesses(running->core);
}

void start_core(Run& run) {
  if (idle_slots.empty()) idle_slots.emplace_back();
  run.busy.splice(run.busy.end(), idle_slots, idle_slots.begin());
  Slot& slot = run.busy.back();
  slot.core = Core();
  slot.core.rank = run.started++;
  slot.core.identity = run.signals[slot.core.rank].identity;
  slot.core.storage = &slot.storage;
  slot.storage.pipeline.reset();
  slot.storage.cache.reset();
  slot.storage.timeline.reset(trace_events_for_core(slot.core.rank, run.signals.size()));
  slot.storage.vector_call.reset();
  slot.storage.traffic.reset(l2_cache(), run.timing->cores_at_once(), chip());
  slot.core.accesses_until_checkpoint = checkpoint_interval;
  // The first wave of blocks stands for all, which bounds the memory.
  slot.core.follows_other_kind =
      active->type.cube_cores > 0 && active->type.vector_cores > 0 && slot.core.rank < active->physical_cores();
  if (slot.core.rank < run.logs.size()) {
    slot.core.log = &run.logs[slot.core.rank];
    slot.core.log->reset(slot.core);
  }
  slot.thread = std::this_thread::get_id();
  slot.wait = nullptr;
  slot.has_yielded = false;
  slot.fiber.restart(run_core);
}

void report_deadlock(Run& run) {
  const Slot& slot = *std::ranges::min_element(run.busy, {}, [](const Slot& each) { return each.core.rank; });
  if (run.fault.empty()) {
    std::string message = "would hang: " + slot.wait->deadlock_message();
    if (run.started < run.signals.size()) {
      message += text(". Only ", active->physical_cores() / active->cores_per_block(), " of the ",
                      active->request.blocks, " blocks can run at once; launch no more blocks than the chip has cores");
    }
    run.fault = report(slot.wait->call, describe(slot.core.rank), message);
  }
  run.end(Outcome::deadlocked);
}

void work(Run& run);

// Calls for help once the launch has taken long enough.
void review(Run& run) {
  if (run.has_called_for_help || std::chrono::steady_clock::now() - run.start < time_alone) return;
  run.has_called_for_help = true;
  const size_t room = std::min(run.signals.size() - run.started, active->physical_cores() - run.busy.size());
  try {
    for (size_t left = std::min<size_t>(usable_threads() - 1, room); left > 0; --left) {
      run.helpers.emplace_back(work, std::ref(run));
      ++run.threads;
    }
  } catch (const std::system_error&) {
    return;  // A jail may limit threads; those that started do the work.
  }
}

void resume(Run& run, std::list<Slot>::iterator slot, std::unique_lock<std::mutex>& lock) {
  slot->wait = nullptr;
  slot->has_yielded = false;
  lock.unlock();
  running = &*slot;
  slot->fiber.resume();
  running = nullptr;
  lock.lock();
  if (slot->has_yielded) run.busy.splice(run.busy.end(), run.busy, slot);
  if (slot->has_yielded || slot->wait != nullptr) return;
  run.timing->add(slot->core);
  if (slot->core.rank < active->physical_cores()) {
    const std::vector<WrittenLine>& lines = slot->storage.cache.flushed();
    run.written_lines.insert(run.written_lines.end(), lines.begin(), lines.end());
  }
  idle_slots.splice(idle_slots.begin(), run.busy, slot);
  run.announce_change();
  review(run);
}

// Each thread runs its own cores while they can go on, and starts another when none can.
void work(Run& run) {
  std::unique_lock lock(run.mutex);
  const auto is_mine = [&](const Slot& slot) {
    return slot.thread == std::this_thread::get_id() && run.wants(slot.core.rank);
  };
  const auto find = [&](auto holds) {
    return std::ranges::find_if(run.busy, [&](const Slot& slot) { return is_mine(slot) && holds(slot); });
  };
  while (run.wants(run.started) || std::ranges::any_of(run.busy, is_mine)) {
    auto next = find([](const Slot& slot) { return slot.wait != nullptr && slot.wait->is_ready(); });
    if (next == run.busy.end() && run.wants(run.started) && run.busy.size() < active->physical_cores()) {
      start_core(run);
      next = std::prev(run.busy.end());
    }
    // A core that polls may be waiting for one that has faulted.
    if (next == run.busy.end() && run.fault.empty()) next = find([](const Slot& slot) { return slot.has_yielded; });
    if (next != run.busy.end()) {
      resume(run, next, lock);
    } else if (++run.stuck_threads == run.threads) {
      report_deadlock(run);
    } else {
      run.changed.wait(lock, [&, seen = run.changes] { return run.changes != seen; });
    }
  }
  --run.threads;
  run.has_called_for_help = true;
  run.announce_change();
}

// False if the launch must start again.
bool run_cores(Launch& launch) {
  Run run;
  LaunchTiming timing(launch.request.blocks, launch.type, chip(), is_sampling_blocks());
  run.timing = &timing;
  run.signals = list_cores(launch, timing.blocks_to_run());
  const size_t first_wave = std::min(run.signals.size(), launch.physical_cores());
  if (access_logs.size() < first_wave) access_logs.resize(first_wave);
  if (first_wave > 1 && !is_sampling_blocks()) run.logs = std::span(access_logs).first(first_wave);
  launch.run = &run;
  work(run);
  for (std::thread& helper : run.helpers) helper.join();
  idle_slots.splice(idle_slots.end(), run.busy);
  if (run.outcome == Outcome::running && run.fault.empty()) {
    lose_shared_lines(run.written_lines, describe);
    note_block_races(run.logs, describe);
    add_launch(launch.request.site, timing);
  }
  launch.run = nullptr;
  if (run.outcome == Outcome::retyped) return false;
  if (!run.fault.empty()) record_fault(run.fault);
  return true;
}

// Empty if the request is sound.
std::string objection_to(const LaunchRequest& request) {
  if (request.blocks < 1 || request.blocks > max_blocks) {
    return text("asks for ", request.blocks, " blocks; the count must be from 1 to ", max_blocks);
  }
  for (size_t index = 0; index < request.argument_count; ++index) {
    if (request.pointers[index] != 0 && locate_global(request.pointers[index], DType::uint8).allocation == 0) {
      return text("argument ", index + 1,
                  " is not device memory: it points to the host or to a freed tensor. Move the "
                  "data (tiling too) to the npu, and keep its tensor alive until after the launch");
    }
  }
  return {};
}

void adopt_task_type(TaskType type, Evidence evidence) {
  current_core();
  {
    Run& run = *active->run;
    const std::lock_guard lock(run.mutex);
    if (active->evidence == Evidence::declared) return;
    if (evidence == Evidence::implied) {
      if (active->evidence == Evidence::implied) {
        type.cube_cores = std::max(type.cube_cores, active->type.cube_cores);
        type.vector_cores = std::max(type.vector_cores, active->type.vector_cores);
      }
      if (type.cube_cores > 0 && type.vector_cores > 0) type.vector_cores = 2;
    }
    active->evidence = evidence;
    if (type.cube_cores == active->type.cube_cores && type.vector_cores == active->type.vector_cores) return;
    active->type = type;
    run.end(Outcome::retyped);
  }
  abandon_core();
}

}  // namespace

void run_blocks(const LaunchRequest& request) {
  const Call call{"kernel launch", request.site};
  if (running != nullptr) fault(call, "inside a kernel is not possible");
  const std::lock_guard lock(launch_mutex);
  ++launch_count;
  if (opsmith_device_fault() != nullptr) return;
  if (const std::string objection = objection_to(request); !objection.empty()) {
    return record_fault(report(call, "", objection));
  }

  const AllMemoryOpen open;
  Launch launch{request};
  active = &launch;
  while (!run_cores(launch)) {
  }
  active = nullptr;
}

Core* find_current_core() {
  return running == nullptr ? nullptr : &running->core;
}

Core& current_core() {
  if (running == nullptr)
    abort_process("An AscendC function was called on the host. Launch kernels with <<<blocks, nullptr, stream>>>.");
  return running->core;
}

const CoreIdentity& core_identity() {
  return current_core().identity;
}

std::string describe_running_core() {
  return running == nullptr ? "" : describe(running->core.rank);
}

void raise_fault(const Call& call, const char* message) {
  const size_t rank = current_core().rank;
  {
    Run& run = *active->run;
    const std::lock_guard lock(run.mutex);
    if (rank < run.faulted_rank) {
      run.faulted_rank = rank;
      run.fault = report(call, describe(rank), message);
    }
  }
  abandon_core();
}

void checkpoint(uintptr_t address) {
  Slot& slot = *running;
  slot.core.accesses_until_checkpoint = checkpoint_interval;
  slot.storage.cache.age();
  {
    Run& run = *active->run;
    const std::lock_guard lock(run.mutex);
    constexpr int address_bits = 48;
    const bool is_somewhere_new = run.places_seen.insert(address ^ slot.core.rank << address_bits).second;
    review(run);
    if (is_somewhere_new && run.wants(slot.core.rank)) return;
  }
  slot.has_yielded = true;
  slot.fiber.suspend();
}

void declare_task_type(TaskType type) {
  adopt_task_type(type, Evidence::declared);
}

void imply_task_type(TaskType type) {
  adopt_task_type(type, Evidence::implied);
}

std::span<const Signals> launch_signals() {
  return active->run->signals;
}

std::span<const Signals> group_signals() {
  return running_group();
}

void with_group(const std::function<void(std::span<Signals>, Signals&)>& visit) {
  Run& run = *active->run;
  const std::lock_guard lock(run.mutex);
  visit(running_group(), run.signals[running->core.rank]);
}

bool is_launch_running() {
  return !std::unique_lock(launch_mutex, std::try_to_lock).owns_lock();
}

void send_signal(const std::function<void(Signals&)>& change) {
  const size_t rank = current_core().rank;
  Run& run = *active->run;
  const std::lock_guard lock(run.mutex);
  change(run.signals[rank]);
  run.announce_change();
}

void wait_until(const Call& call, const std::function<bool()>& is_ready,
                const std::function<std::string()>& deadlock_message) {
  charge(call, work_of::wait_for_cores);
  ++running->core.waits_for_other_cores;
  const Wait wait{call, is_ready, deadlock_message};
  running->wait = &wait;
  running->fiber.suspend();
}

uint64_t tiling_key() {
  current_core();
  return active->request.tiling_key;
}

uint8_t* system_workspace() {
  if (uint8_t* given = current_core().system_workspace) return given;
  static void* const shared = opsmith_device_allocate(system_workspace_bytes);
  return static_cast<uint8_t*>(shared);
}

uint8_t* user_workspace(uint8_t* workspace) {
  // An operator project's kernel is handed the user's part already.
  uint8_t* const given = active->request.user_workspace;
  return given != nullptr ? given : workspace + system_workspace_bytes;
}

void set_system_workspace(uint8_t* workspace) {
  current_core().system_workspace = workspace;
}

extern "C" uint64_t opsmith_device_launches() {
  return launch_count;
}

}  // namespace opsmith::emulator
