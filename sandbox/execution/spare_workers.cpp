#include "sandbox/execution/spare_workers.hpp"

#include <algorithm>

#include "sandbox/execution/forked_worker.hpp"

namespace opsmith::sandbox {
namespace {

/// Each holds about 200 MB.
constexpr size_t kMostSpares = 4;

}  // namespace

std::shared_ptr<void> SpareWorkers::expect() {
  const std::scoped_lock lock(mutex_);
  ++expected_;
  top_up();
  return {nullptr, [this](void* /*nothing*/) {
            const std::scoped_lock dropping(mutex_);
            --expected_;
          }};
}

void SpareWorkers::keep_one_ready() {
  const std::scoped_lock lock(mutex_);
  least_ = 1;
  top_up();
}

std::unique_ptr<PythonWorker> SpareWorkers::take(int device) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(spares_, [](const auto& spare) { return spare->is_gone(); });
  if (spares_.empty()) spares_.push_back(start(device));
  std::unique_ptr<WorkerJail> jail = std::move(spares_.front());
  spares_.pop_front();
  top_up();
  if (!forks_) return std::make_unique<PythonWorker>(std::move(jail));
  return std::make_unique<ForkedWorker>(std::move(jail), [this](std::unique_ptr<WorkerJail> used) {
    const std::scoped_lock returning(mutex_);
    spares_.push_front(std::move(used));
  });
}

std::unique_ptr<WorkerJail> SpareWorkers::start(int device) const {
  return std::make_unique<WorkerJail>(backend_, device, forks_ ? "fork_server" : "candidate", scratch_);
}

void SpareWorkers::top_up() {
  while (backend_.starts_workers_without_a_lease() && spares_.size() < std::clamp(expected_, least_, kMostSpares)) {
    spares_.push_back(start(0));
  }
}

}  // namespace opsmith::sandbox
