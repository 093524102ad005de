#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "daemon/service/messages.hpp"
#include "sandbox/execution/backend.hpp"

namespace opsmith::daemon {

/// A campaign's side of leases: it gets cards and slots from the coordinator's `DeviceAllocator`. Safe across threads.
class LeaseClient {
 public:
  struct Callbacks {
    std::function<void(const Message&)> send;
    /// Called on a thread of its own, ever more rarely, for as long as a card is in quarantine.
    std::function<bool(int device, const std::stop_token&)> has_recovered;
    /// Called on the thread that calls `handle`.
    std::function<void()> on_slot = [] {};
  };

  /// A place in the queue that becomes a lease. Dropping it gives back whichever it is by then.
  class LeaseRequest : public sandbox::Lease {
   public:
    LeaseRequest(LeaseClient& lease_client, bool is_slot, const std::string& holder);
    LeaseRequest(const LeaseRequest&) = delete;
    LeaseRequest& operator=(const LeaseRequest&) = delete;
    ~LeaseRequest() override;

    bool is_granted() const;

   private:
    friend class LeaseClient;
    LeaseClient& lease_client_;
    bool is_slot_;
    uint64_t ticket_ = 0;
  };

  explicit LeaseClient(Callbacks callbacks) : callbacks_(std::move(callbacks)) {}

  /// Waits for a card. Throws Stopped.
  std::shared_ptr<sandbox::Lease> acquire(const std::string& holder, const std::stop_token& stop);
  std::unique_ptr<LeaseRequest> request_slot() { return std::make_unique<LeaseRequest>(*this, true, ""); }

  /// Returns false for a message that is not about leases.
  bool handle(const Message& message);

 private:
  void grant(uint64_t ticket, int device);
  void check_health(int device, const std::stop_token& stop) const;

  Callbacks callbacks_;
  std::mutex mutex_;
  std::condition_variable_any granted_;
  uint64_t next_ticket_ = 1;
  std::map<uint64_t, LeaseRequest*> waiting_;
  std::map<int, std::jthread> health_checks_;
};

}  // namespace opsmith::daemon
