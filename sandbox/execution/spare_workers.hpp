#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "sandbox/execution/python_worker.hpp"

namespace opsmith::sandbox {

/// Workers for candidates, started ahead of need, because importing PyTorch takes longer than most runs. Each serves
/// once, but with `forks` its jail may serve again. A jail for a real card cannot be made before its lease, so there
/// they start when they are taken.
class SpareWorkers {
 public:
  SpareWorkers(Backend& backend, fs::path scratch, bool forks)
      : backend_(backend), scratch_(std::move(scratch)), forks_(forks && backend.starts_workers_without_a_lease()) {}

  /// Says that a worker will soon be wanted, until the result is dropped.
  [[nodiscard]] std::shared_ptr<void> expect();
  /// From now on, one is ready even when none is expected.
  void keep_one_ready();
  std::unique_ptr<PythonWorker> take(int device);

 private:
  std::unique_ptr<WorkerJail> start(int device) const;
  void top_up();

  Backend& backend_;
  fs::path scratch_;
  bool forks_;
  std::mutex mutex_;
  size_t expected_ = 0;
  size_t least_ = 0;
  std::deque<std::unique_ptr<WorkerJail>> spares_;
};

}  // namespace opsmith::sandbox
