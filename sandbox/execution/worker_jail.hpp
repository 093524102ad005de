#pragma once

#include <atomic>
#include <exception>
#include <thread>

#include "sandbox/execution/backend.hpp"

namespace opsmith::sandbox {

/// A jail in which one of the Python workers runs, with a home of its own and a socket to the judge.
class WorkerJail {
 public:
  /// Returns at once, while the worker imports PyTorch.
  WorkerJail(Backend& backend, int device, const std::string& module, const fs::path& scratch,
             std::vector<fs::path> readable = {}, const Environment& logging = {});

  const fs::path& home() const { return home_.path(); }
  const base::Fd& channel() const { return ours_; }
  bool is_gone() const { return gone_; }
  /// Ends the jail, if it has not ended, and says how it did. Throws if it could not start.
  const Outcome& end();

 private:
  base::ScratchDir home_;
  base::Fd ours_;
  base::Fd theirs_;
  Outcome outcome_;
  std::exception_ptr failure_;
  std::atomic<bool> gone_ = false;
  std::jthread running_;
};

}  // namespace opsmith::sandbox
