// Runtime calls about the running core: who it is, its buffers and queues, and its synchronisation.
#pragma once

#include "opsmith/operands.hpp"
#include "opsmith/shape_info.hpp"

namespace opsmith::emulator {

// The cores that each block of a launch gets.
struct TaskType {
  int cube_cores;
  int vector_cores;
};

struct CoreIdentity {
  bool is_cube = false;
  int64_t block_index = 0;
  int64_t block_count = 0;
  int64_t sub_block_index = 0;
  int64_t sub_block_count = 1;
};

// On the chip the compiler knows the task type. Here the kernel reveals it as it runs, and the launch starts again
// if it had assumed another. An implied type only counts where none is declared.
void declare_task_type(TaskType type);
void imply_task_type(TaskType type);
// Declares the type of that name. False if there is none, or if no kernel is running.
bool name_task_type(const Call& call, const char* name);

const CoreIdentity& core_identity();

// Only ASCEND_IS_AIC calls this, and kernelc looks for it by name.
inline bool is_on_a_cube_core() {
  return core_identity().is_cube;
}

// The library's part of a workspace, which comes before the kernel's.
constexpr int64_t system_workspace_bytes = 16 << 20;
uint8_t* system_workspace();
uint8_t* user_workspace(uint8_t* workspace);
void set_system_workspace(uint8_t* workspace);
uint64_t tiling_key();
// Counts at the chip's 50 MHz, but measures this machine.
int64_t system_cycle();

void open_pipe(const Call& call, void* pipe);
void close_pipe(const void* pipe);
void reset_pipe();
void* open_pipe_address();

// In the order of pipe_t.
enum class Pipe : uint8_t { scalar, vector, cube, load, copy_in, copy_out, all, fixpipe };
constexpr int pipe_count = 8;

// The two ends of a flag or a queue.
struct Route {
  Pipe from;
  Pipe to;
};

// How many uses of memory by each pipe, other than the scalar unit, are known to be over.
struct Clock {
  static constexpr size_t lanes = 6;
  uint64_t finished[lanes] = {};
  double time = 0;  // in the cost model
};

constexpr int max_buffers = 64;

// Part of a memory, which is handed out from its start.
struct Region {
  int64_t start = 0;
  int64_t bytes = 0;
  int64_t used = 0;
};

// The buffers of one TQue or TBuf, which lie end to end.
struct Queue {
  enum class State : uint8_t { free, held, queued };

  Memory memory = Memory::ub;
  int depth = 0;
  Route route{Pipe::all, Pipe::all};
  LocalRef first_buffer{};
  int buffer_count = 0;
  int next_to_allocate = 0;
  int queued_count = 0;
  State states[max_buffers] = {};
  uint8_t queued[max_buffers] = {};  // oldest first
  Clock handovers[max_buffers] = {};
};

// Takes from `pool`, or from the TPipe if that is null.
void init_buffers(const Call& call, Queue& queue, int64_t count, int64_t bytes, Region* pool = nullptr);
Region reserve_region(const Call& call, Memory memory, int64_t bytes, Region* pool = nullptr);
LocalRef allocate_tensor(const Call& call, Queue& queue);
void enqueue_tensor(const Call& call, Queue& queue, const LocalRef& tensor, Pipe producer);
// Takes `wanted` if it is queued, else the oldest.
LocalRef dequeue_tensor(const Call& call, Queue& queue, const LocalRef& wanted, Pipe consumer);
void free_tensor(const Call& call, Queue& queue, const LocalRef& tensor);
LocalRef slice_buffer(const Call& call, const Queue& queue, int64_t offset, int64_t bytes);
// For kernels that manage addresses themselves.
LocalRef place_tensor(const Call& call, Memory memory, int64_t address, int64_t bytes);
// All that the TPipe has not given out.
LocalRef unallocated(Memory memory);

// Lets a vector core fill L1, which it does through the cube core that serves its Matmul objects.
void share_cube_core();

void drain_pipes();
void drain_pipe(Pipe pipe);
void set_flag(const Call& call, Route event, int id);
void wait_flag(const Call& call, Route event, int id);
int find_event_id(const Call& call, Route event, bool reserve);
void release_event_id(const Call& call, Route event, int id);
void sync_all(const Call& call, bool vector_cores_only);
// The form that counts arrivals in `counters`, among the first `cores` cores or, if that is 0, all.
void sync_through_memory(const Call& call, bool vector_cores_only, const GlobalRef& counters, int64_t cores);
void set_cross_core_flag(const Call& call, int mode, Pipe pipe, int id);
void wait_cross_core_flag(const Call& call, int id);

}  // namespace opsmith::emulator
