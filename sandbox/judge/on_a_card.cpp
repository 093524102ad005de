#include "sandbox/judge/on_a_card.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

void on_a_sound_card(Backend& backend, const LeaseSource& leases, const std::stop_token& stop,
                     const std::function<CardSign(int)>& work) {
  constexpr int kMostCardsSpoiled = 3;
  constexpr int kMostFalseStarts = 3;
  for (int spoiled = 0, false_starts = 0; spoiled < kMostCardsSpoiled;) {
    const std::shared_ptr<Lease> lease = leases(stop);
    lease->reserve(backend, stop);
    const CardSign sign = work(lease->device());
    if (sign == CardSign::none || !backend.has_real_cards()) return;
    const std::optional<std::string> ailment = sign == CardSign::hardware
                                                   ? "the runtime reported a lost heartbeat or a memory fault"
                                                   : backend.find_ailment(lease->device(), stop);
    if (ailment) {
      lease->quarantine(*ailment);
      if (sign != CardSign::never_started) ++spoiled;
      continue;
    }
    // The driver refuses a card for a moment while it clears up after the last user.
    if (sign == CardSign::never_started) ++false_starts;
    if (sign == CardSign::never_started && false_starts < kMostFalseStarts) continue;
    if (sign != CardSign::out_of_memory) return;
    const std::vector<std::string> strangers = backend.find_strangers(lease->device(), stop);
    if (strangers.empty()) return;
    throw base::Error("NPU {} ran out of memory while in use by {}", lease->device(), base::join(strangers, ", "));
  }
}

}  // namespace

CardSign sign_of_error(const std::string& error) {
  static const RE2 kHardwareCode(R"((?i)(?:error ?code|retcode)\D{0,10}(?:507010|50705[345])\b)");
  if (RE2::PartialMatch(error, kHardwareCode)) return CardSign::hardware;
  return RE2::PartialMatch(error, R"(NPU out of memory|\b207001\b)") ? CardSign::out_of_memory : CardSign::fault;
}

void on_a_card(Backend& backend, const LeaseSource& leases, const std::stop_token& stop,
               const std::function<CardSign(int)>& work) {
  for (int losses = 1;; ++losses) {
    try {
      return on_a_sound_card(backend, leases, stop, work);
    } catch (const CardLost& loss) {
      if (losses == CardLost::kMostInARow)
        throw base::Error("{} workers in a row were lost during this run; the last was {}", losses, loss.what());
    }
  }
}

}  // namespace opsmith::sandbox
