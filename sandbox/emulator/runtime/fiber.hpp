// A stack of its own for each running core, so that one core can wait for another.
#pragma once

#include <ucontext.h>

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

class Fiber {
 public:
  Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // Forgets whatever was running; the next `resume` calls `entry`.
  void restart(void (*entry)());
  // Returns when the fiber suspends itself or its entry returns.
  void resume();
  void suspend();

 private:
  void* stack_;
  ucontext_t own_{};
  ucontext_t caller_{};
};

}  // namespace opsmith::emulator
#pragma GCC visibility pop
