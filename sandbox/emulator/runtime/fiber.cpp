#include "sandbox/emulator/runtime/fiber.hpp"

#include <sys/mman.h>

#include <cstddef>
#include <new>

namespace opsmith::emulator {
namespace {

constexpr size_t stack_bytes = 1 << 20;
constexpr size_t guard_bytes = 64 << 10;

}  // namespace

Fiber::Fiber()
    : stack_(mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)) {
  if (stack_ == MAP_FAILED) throw std::bad_alloc();
  mprotect(stack_, guard_bytes, PROT_NONE);
}

Fiber::~Fiber() {
  munmap(stack_, stack_bytes);
}

void Fiber::restart(void (*entry)()) {
  getcontext(&own_);
  own_.uc_stack.ss_sp = stack_;
  own_.uc_stack.ss_size = stack_bytes;
  own_.uc_link = &caller_;
  makecontext(&own_, entry, 0);
}

void Fiber::resume() {
  swapcontext(&caller_, &own_);
}

void Fiber::suspend() {
  swapcontext(&own_, &caller_);
}

}  // namespace opsmith::emulator
