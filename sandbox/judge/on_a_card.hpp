#pragma once

#include <functional>

#include "sandbox/judge/backend.hpp"

namespace opsmith::sandbox {

/// What some work showed about the card that it ran on.
enum class CardSign {
  none,
  fault,          ///< The work failed, which the card may have caused.
  never_started,  ///< It failed before any code under test ran.
  out_of_memory,
  hardware,  ///< The runtime reported a lost heartbeat or a memory fault.
};

/// The sign that an error's text gives.
CardSign sign_of_error(const std::string& error);

/// Does `work` under a lease. If it fails and the card turns out to be ill, the card is quarantined and the work is
/// done again on another, as nobody's fault. Work that leaves three cards ill is taken to be the cause.
/// Work whose card is lost is done again too. Throws if it ran out of memory that others were using.
void on_a_card(Backend& backend, const LeaseSource& leases, const std::stop_token& stop,
               const std::function<CardSign(int device)>& work);

}  // namespace opsmith::sandbox
