#include "daemon/devices/lease_client.hpp"

#include "base/log.hpp"

namespace opsmith::daemon {

LeaseClient::LeaseRequest::LeaseRequest(LeaseClient& lease_client, bool is_slot, const std::string& holder)
    : lease_client_(lease_client), is_slot_(is_slot) {
  {
    const std::scoped_lock lock(lease_client_.mutex_);
    ticket_ = lease_client_.next_ticket_++;
    lease_client_.waiting_[ticket_] = this;
  }
  lease_client_.callbacks_.send(messages::RequestLease{ticket_, is_slot, holder});
}

LeaseClient::LeaseRequest::~LeaseRequest() {
  {
    const std::scoped_lock lock(lease_client_.mutex_);
    lease_client_.waiting_.erase(ticket_);
  }
  reservation_.reset();
  lease_client_.callbacks_.send(messages::ReleaseLease{ticket_, health_problem()});
}

bool LeaseClient::LeaseRequest::is_granted() const {
  const std::scoped_lock lock(lease_client_.mutex_);
  return device_ >= 0;
}

std::shared_ptr<sandbox::Lease> LeaseClient::acquire(const std::string& holder, const std::stop_token& stop) {
  const auto request = std::make_shared<LeaseRequest>(*this, false, holder);
  const auto asked = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (!granted_.wait(lock, stop, [&] { return request->device() >= 0; })) throw base::Stopped();
  lock.unlock();
  const base::LogScope scope(request->device());
  base::log(base::LogLevel::debug, "leased after {} ms",
            (std::chrono::steady_clock::now() - asked) / std::chrono::milliseconds(1));
  return request;
}

bool LeaseClient::handle(const Message& message) {
  if (const auto* granted = message.as<messages::LeaseGranted>()) {
    grant(granted->ticket, granted->device);
  } else if (const auto* check = message.as<messages::CheckHealth>()) {
    health_checks_[check->device] =
        std::jthread([this, device = check->device](const std::stop_token& stop) { check_health(device, stop); });
  } else {
    return false;
  }
  return true;
}

void LeaseClient::grant(uint64_t ticket, int device) {
  std::unique_lock lock(mutex_);
  const auto request = waiting_.extract(ticket);
  if (!request) return;  // Its release is on the way.
  request.mapped()->device_ = device;
  const bool is_slot = request.mapped()->is_slot_;
  lock.unlock();
  is_slot ? callbacks_.on_slot() : granted_.notify_all();
}

void LeaseClient::check_health(int device, const std::stop_token& stop) const {
  bool is_healthy = false;
  try {
    is_healthy = callbacks_.has_recovered(device, stop);
  } catch (const std::exception&) {
    is_healthy = false;  // What could not be checked has not been shown to be healthy.
  }
  callbacks_.send(messages::HealthChecked{device, is_healthy});
}

}  // namespace opsmith::daemon
