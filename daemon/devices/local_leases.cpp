#include "daemon/devices/local_leases.hpp"

#include "daemon/devices/device_allocator.hpp"
#include "daemon/devices/lease_client.hpp"

namespace opsmith::daemon {
namespace {

class LocalAllocator {
 public:
  explicit LocalAllocator(const std::vector<int>& devices) {
    allocator_.join(kOnlyCampaign, "", {.devices = {devices.begin(), devices.end()}});
  }

  std::shared_ptr<sandbox::Lease> acquire(const std::stop_token& stop) {
    std::stop_source waiting;
    const std::stop_callback on_stop(stop, [&] { waiting.request_stop(); });
    const std::stop_callback on_none_left(none_left_.get_token(), [&] { waiting.request_stop(); });
    try {
      return client_.acquire("", waiting.get_token());
    } catch (const base::Stopped&) {
      if (stop.stop_requested()) throw;
      throw base::Error("{}", last_problem_);
    }
  }

 private:
  static constexpr int kOnlyCampaign = 1;

  void handle(const Message& message) {
    const std::scoped_lock lock(mutex_);
    allocator_.handle(kOnlyCampaign, message, Clock::now());
    const std::vector<DeviceStatus> devices = allocator_.devices(Clock::now());
    const auto is_healthy = [](const DeviceStatus& device) { return !device.health_problem; };
    if (devices.empty() || none_left_.stop_requested() || std::ranges::any_of(devices, is_healthy)) return;
    last_problem_ = fmt::format("NPU {} is unhealthy: {}", devices.back().id, *devices.back().health_problem);
    none_left_.request_stop();
  }

  std::mutex mutex_;
  std::string last_problem_;  ///< Written once, before `none_left_` is stopped.
  std::stop_source none_left_;
  LeaseClient client_{{.send = [this](const Message& message) { handle(message); }}};
  DeviceAllocator allocator_{0, {.send = [this](int, const Message& message) { client_.handle(message); }}};
};

}  // namespace

sandbox::LeaseSource local_leases(const std::vector<int>& devices) {
  return [allocator = std::make_shared<LocalAllocator>(devices)](const std::stop_token& stop) {
    // A lease may outlive its source.
    const auto both = std::make_shared<std::pair<std::shared_ptr<LocalAllocator>, std::shared_ptr<sandbox::Lease>>>(
        allocator, allocator->acquire(stop));
    return std::shared_ptr<sandbox::Lease>(both, both->second.get());
  };
}

}  // namespace opsmith::daemon
