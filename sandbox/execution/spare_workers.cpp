#include "sandbox/execution/spare_workers.hpp"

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
  if (spares_.empty()) return std::make_unique<PythonWorker>(backend_, device, "candidate", scratch_);
  std::unique_ptr<PythonWorker> worker = std::move(spares_.front());
  spares_.pop_front();
  top_up();
  return worker;
}

void SpareWorkers::top_up() {
  while (backend_.starts_workers_without_a_lease() && spares_.size() < std::clamp(expected_, least_, kMostSpares)) {
    spares_.push_back(std::make_unique<PythonWorker>(backend_, 0, "candidate", scratch_));
  }
}

}  // namespace opsmith::sandbox
