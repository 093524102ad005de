#include "daemon/devices/lease_client.hpp"

namespace opsmith::daemon {

LeaseClient::LeaseRequest::LeaseRequest(LeaseClient& lease_client, bool is_slot, const std::string& holder)
    : lease_client_(lease_client), is_slot_(is_slot) {
  {
    const std::scoped_lock lock(lease_client_.mutex_);
    ticket_ = lease_client_.next_ticket_++;
    lease_client_.waiting_[ticket_] = this;
  }
  lease_client_.callbacks_.send({{"do", "request"}, {"ticket", ticket_}, {"seat", is_slot}, {"holder", holder}});
}

LeaseClient::LeaseRequest::~LeaseRequest() {
  {
    const std::scoped_lock lock(lease_client_.mutex_);
    lease_client_.waiting_.erase(ticket_);
  }
  reservation_.reset();
  Json release{{"do", "release"}, {"ticket", ticket_}};
  if (health_problem()) release["ailment"] = *health_problem();
  lease_client_.callbacks_.send(release);
}

bool LeaseClient::LeaseRequest::is_granted() const {
  const std::scoped_lock lock(lease_client_.mutex_);
  return device_ >= 0;
}

std::shared_ptr<sandbox::Lease> LeaseClient::acquire(const std::string& holder, const std::stop_token& stop) {
  const auto claim = std::make_shared<LeaseRequest>(*this, false, holder);
  std::unique_lock lock(mutex_);
  if (!granted_.wait(lock, stop, [&] { return claim->device() >= 0; })) throw base::Stopped();
  return claim;
}

bool LeaseClient::handle(const Json& message) {
  const std::string what = base::text_member(message, "do");
  const auto device = static_cast<int>(base::integer_member(message, "device"));
  if (what == "grant") {
    grant(message.at("ticket"), device);
  } else if (what == "examine") {
    examinations_[device] = std::jthread([this, device](const std::stop_token& stop) { examine(device, stop); });
  }
  return what == "grant" || what == "examine";
}

void LeaseClient::grant(uint64_t ticket, int device) {
  std::unique_lock lock(mutex_);
  const auto claim = waiting_.extract(ticket);
  if (!claim) return;  // Its release is on the way.
  claim.mapped()->device_ = device;
  const bool is_slot = claim.mapped()->is_slot_;
  lock.unlock();
  is_slot ? callbacks_.on_slot() : granted_.notify_all();
}

void LeaseClient::examine(int device, const std::stop_token& stop) const {
  bool is_well = false;
  try {
    is_well = callbacks_.has_recovered(device, stop);
  } catch (const std::exception&) {
    is_well = false;  // What could not be examined has not been shown to be well.
  }
  callbacks_.send({{"do", "examined"}, {"device", device}, {"well", is_well}});
}

}  // namespace opsmith::daemon
