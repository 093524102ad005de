#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "base/json.hpp"
#include "sandbox/judge/backend.hpp"

namespace opsmith::daemon {

/// A campaign's side of leases: it gets cards and seats from the hub's `Lender`. Safe across threads.
class Lessee {
 public:
  struct Outlets {
    std::function<void(const Json&)> send;
    /// Called on a thread of its own, ever more rarely, for as long as a card is in quarantine.
    std::function<bool(int device, const std::stop_token&)> has_recovered;
    /// Called on the thread that calls `hear`.
    std::function<void()> on_seat = [] {};
  };

  /// A place in the queue that becomes a lease. Dropping it gives back whichever it is by then.
  class Claim : public sandbox::Lease {
   public:
    Claim(Lessee& lessee, bool is_seat, const std::string& holder);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() override;

    bool is_granted() const;

   private:
    friend class Lessee;
    Lessee& lessee_;
    bool is_seat_;
    uint64_t ticket_ = 0;
  };

  explicit Lessee(Outlets outlets) : outlets_(std::move(outlets)) {}

  /// Waits for a card. Throws Stopped.
  std::shared_ptr<sandbox::Lease> acquire(const std::string& holder, const std::stop_token& stop);
  std::unique_ptr<Claim> claim_seat() { return std::make_unique<Claim>(*this, true, ""); }

  /// Returns false for a message that is not about leases.
  bool hear(const Json& message);

 private:
  void grant(uint64_t ticket, int device);
  void examine(int device, const std::stop_token& stop) const;

  Outlets outlets_;
  std::mutex mutex_;
  std::condition_variable_any granted_;
  uint64_t next_ticket_ = 1;
  std::map<uint64_t, Claim*> waiting_;
  std::map<int, std::jthread> examinations_;
};

}  // namespace opsmith::daemon
