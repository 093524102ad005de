#include "agents/gateway/vitals.hpp"

#include <algorithm>

namespace opsmith::agents {

Vitals::Wait::Wait(Vitals& vitals, For what, Clock::time_point now) : vitals_(vitals) {
  const std::scoped_lock lock(vitals_.mutex_);
  errand_ = vitals_.errands_.insert(vitals_.errands_.end(), {what != For::judge, false, now, now});
}

Vitals::Wait::~Wait() {
  const std::scoped_lock lock(vitals_.mutex_);
  vitals_.last_life_ = Clock::now();
  if (errand_->is_lost_time) vitals_.add_lost_time(errand_->since, vitals_.last_life_);
  vitals_.errands_.erase(errand_);
}

void Vitals::Wait::sent(Clock::time_point now) {
  const std::scoped_lock lock(vitals_.mutex_);
  if (errand_->is_lost_time) vitals_.add_lost_time(errand_->since, now);
  *errand_ = {false, true, now, now};
}

void Vitals::Wait::heard(Clock::time_point now) {
  const std::scoped_lock lock(vitals_.mutex_);
  errand_->last_heard = now;
}

void Vitals::Wait::failed() {
  const std::scoped_lock lock(vitals_.mutex_);
  errand_->is_lost_time = true;
}

bool Vitals::Wait::is_suspect() const {
  const std::scoped_lock lock(vitals_.mutex_);
  return errand_->is_suspect(Clock::now());
}

void Vitals::note_life(Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  last_life_ = now;
}

Vitals::Clock::duration Vitals::quiet_for(Clock::time_point now) const {
  const std::scoped_lock lock(mutex_);
  return errands_.empty() ? now - last_life_ : Clock::duration();
}

Vitals::Clock::duration Vitals::lost_time(Clock::time_point now) const {
  const std::scoped_lock lock(mutex_);
  Clock::time_point since = now;
  for (const Errand& errand : errands_) {
    if (errand.is_lost_time || errand.is_suspect(now)) since = std::min(since, errand.since);
  }
  return lost_ + std::max(now - std::max(since, lost_until_), Clock::duration());
}

void Vitals::add_lost_time(Clock::time_point from, Clock::time_point to) {
  if (to <= lost_until_) return;
  lost_ += to - std::max(from, lost_until_);
  lost_until_ = to;
}

}  // namespace opsmith::agents
