#include "sandbox/judge/on_a_card.hpp"

#include <re2/re2.h>

namespace opsmith::sandbox {

CardSign sign_of_error(const std::string& error) {
  static const RE2 kHardwareCode(R"((?i)(?:error ?code|retcode)\D{0,10}(?:507010|50705[345])\b)");
  return RE2::PartialMatch(error, kHardwareCode) ? CardSign::hardware : CardSign::fault;
}

void on_a_card(Backend& backend, const LeaseSource& leases, const std::stop_token& stop,
               const std::function<CardSign(int)>& work) {
  constexpr int kMostCardsSpoiled = 3;
  for (int spoiled = 0; spoiled < kMostCardsSpoiled;) {
    const std::shared_ptr<Lease> lease = leases(stop);
    const CardSign sign = work(lease->device());
    if (sign == CardSign::none || !backend.has_real_cards()) return;
    const std::optional<std::string> ailment = sign == CardSign::hardware
                                                   ? "the runtime reported a lost heartbeat or a memory fault"
                                                   : backend.find_ailment(lease->device(), stop);
    if (!ailment) return;
    lease->quarantine(*ailment);
    if (sign != CardSign::never_started) ++spoiled;
  }
}

}  // namespace opsmith::sandbox
