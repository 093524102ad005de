#include "daemon/devices/lessee.hpp"

namespace opsmith::daemon {

Lessee::Claim::Claim(Lessee& lessee, bool is_seat, const std::string& holder) : lessee_(lessee), is_seat_(is_seat) {
  {
    const std::scoped_lock lock(lessee_.mutex_);
    ticket_ = lessee_.next_ticket_++;
    lessee_.waiting_[ticket_] = this;
  }
  lessee_.outlets_.send({{"do", "request"}, {"ticket", ticket_}, {"seat", is_seat}, {"holder", holder}});
}

Lessee::Claim::~Claim() {
  {
    const std::scoped_lock lock(lessee_.mutex_);
    lessee_.waiting_.erase(ticket_);
  }
  reservation_.reset();
  Json release{{"do", "release"}, {"ticket", ticket_}};
  if (ailment()) release["ailment"] = *ailment();
  lessee_.outlets_.send(release);
}

bool Lessee::Claim::is_granted() const {
  const std::scoped_lock lock(lessee_.mutex_);
  return device_ >= 0;
}

std::shared_ptr<sandbox::Lease> Lessee::acquire(const std::string& holder, const std::stop_token& stop) {
  const auto claim = std::make_shared<Claim>(*this, false, holder);
  std::unique_lock lock(mutex_);
  if (!granted_.wait(lock, stop, [&] { return claim->device() >= 0; })) throw base::Stopped();
  return claim;
}

bool Lessee::hear(const Json& message) {
  const std::string what = base::text_member(message, "do");
  const auto device = static_cast<int>(base::integer_member(message, "device"));
  if (what == "grant") {
    grant(message.at("ticket"), device);
  } else if (what == "examine") {
    examinations_[device] = std::jthread([this, device](const std::stop_token& stop) { examine(device, stop); });
  }
  return what == "grant" || what == "examine";
}

void Lessee::grant(uint64_t ticket, int device) {
  std::unique_lock lock(mutex_);
  const auto claim = waiting_.extract(ticket);
  if (!claim) return;  // Its release is on the way.
  claim.mapped()->device_ = device;
  const bool is_seat = claim.mapped()->is_seat_;
  lock.unlock();
  is_seat ? outlets_.on_seat() : granted_.notify_all();
}

void Lessee::examine(int device, const std::stop_token& stop) const {
  bool is_well = false;
  try {
    is_well = outlets_.has_recovered(device, stop);
  } catch (const std::exception&) {
    is_well = false;  // What could not be examined has not been shown to be well.
  }
  outlets_.send({{"do", "examined"}, {"device", device}, {"well", is_well}});
}

}  // namespace opsmith::daemon
