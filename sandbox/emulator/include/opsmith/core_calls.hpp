// Runtime calls about the running core: who it is, its buffers and queues, and its synchronisation.
#pragma once

#include "opsmith/operands.hpp"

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

const CoreIdentity& core_identity();
uint8_t* system_workspace();
void set_system_workspace(uint8_t* workspace);

void open_pipe(const Call& call, void* pipe);
void close_pipe(const void* pipe);
void reset_pipe();
void* open_pipe_address();

constexpr int max_buffers = 64;

// The buffers of one TQue or TBuf, which lie end to end.
struct Queue {
  enum class State : uint8_t { free, held, queued };

  Memory memory = Memory::ub;
  int depth = 0;
  uint8_t* first_buffer = nullptr;
  int64_t buffer_bytes = 0;
  int buffer_count = 0;
  int next_to_allocate = 0;
  int queued_count = 0;
  State states[max_buffers] = {};
  uint8_t queued[max_buffers] = {};  // oldest first
};

void init_buffers(const Call& call, Queue& queue, int64_t count, int64_t bytes);
LocalRef allocate_tensor(const Call& call, Queue& queue);
void enqueue_tensor(const Call& call, Queue& queue, const LocalRef& tensor);
// Takes `wanted` if it is queued, else the oldest.
LocalRef dequeue_tensor(const Call& call, Queue& queue, const LocalRef& wanted);
void free_tensor(const Call& call, Queue& queue, const LocalRef& tensor);
LocalRef slice_buffer(const Call& call, const Queue& queue, int64_t offset, int64_t bytes);

constexpr int max_event_kinds = 32;

void set_flag(const Call& call, int event, int id);
void wait_flag(const Call& call, int event, int id);
int find_event_id(const Call& call, int event, bool reserve);
void release_event_id(const Call& call, int event, int id);
void sync_all(const Call& call, bool vector_cores_only);
void set_cross_core_flag(const Call& call, int mode, int id);
void wait_cross_core_flag(const Call& call, int id);

}  // namespace opsmith::emulator
