#include "daemon/rewards/judgement_queue.hpp"

#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::chrono::seconds kPauseForTheStore(2);

}  // namespace

JudgementQueue::JudgementQueue(const fs::path& file, Settings settings) : settings_(std::move(settings)), store_(file) {
  for (const auto& [id, judgement] : store_.unfinished()) enter(id, judgement);
  threads_.reserve(settings_.threads);
  while (threads_.size() < settings_.threads)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

std::string JudgementQueue::submit(JudgementRequest request, const std::string& context) {
  if (request.id.empty()) request.id = base::random_hex(16);
  const std::string digest = request.digest();
  const std::string key = base::digest({digest, context});
  const std::scoped_lock lock(mutex_);
  if (const auto known = store_.find_request(request.id)) {
    if (known->digest != digest) throw IdInUse("the id {} belongs to a request with other content", request.id);
    return request.id;
  }
  const std::optional<Judgement> existing = store_.find_judgement(key);
  const bool must_wait = !existing || work_.contains(*existing);
  if (must_wait && unfinished_.size() >= settings_.capacity) {
    ++counts_.refused;
    throw Full("{} requests are waiting, which is all that --queue allows; send this one again later",
               unfinished_.size());
  }
  const Judgement judgement = store_.add(request, key, existing);
  ++counts_.requests;
  if (existing) ++counts_.shared;
  if (must_wait) enter(request.id, judgement);
  return request.id;
}

bool JudgementQueue::await(const std::string& id, std::chrono::milliseconds longest, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!unfinished_.contains(id)) return true;
  const std::shared_ptr<std::condition_variable_any> changed = work_.at(unfinished_.at(id)).changed;
  return changed->wait_for(lock, stop, longest, [&] { return !unfinished_.contains(id); });
}

OrderedJson JudgementQueue::describe(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = unfinished_.find(id); found != unfinished_.end())
    return OrderedJson{{"id", id}, {"state", work_.at(found->second).is_running ? "running" : "queued"}};
  const std::optional<JudgementStore::StoredRequest> request = store_.find_request(id);
  if (!request) return nullptr;
  if (!request->judgement)
    return OrderedJson{{"id", id}, {"state", "cancelled"}, {"reward", nullptr}, {"verdict", nullptr}, {"feedback", ""}};
  OrderedJson answer{{"id", id}, {"state", "done"}};
  answer.update(OrderedJson::parse(store_.result_of(*request->judgement)));
  return answer;
}

void JudgementQueue::cancel(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (!unfinished_.contains(id)) return;
  const Judgement judgement = unfinished_.at(id);
  Work& work = work_.at(judgement);
  store_.cancel(id, judgement, work.ids.size() == 1);
  unfinished_.erase(id);
  work.ids.erase(id);
  work.changed->notify_all();
  if (work.ids.empty()) remove(judgement);
}

JudgementQueue::Counts JudgementQueue::counts() const {
  const std::scoped_lock lock(mutex_);
  Counts counts = counts_;
  counts.queued = std::ssize(queued_);
  counts.running = std::ssize(work_) - counts.queued;
  return counts;
}

void JudgementQueue::stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
}

void JudgementQueue::enter(const std::string& id, Judgement judgement) {
  if (!work_.contains(judgement)) queued_.push_back(judgement);
  work_[judgement].ids.insert(id);
  unfinished_[id] = judgement;
  has_work_.notify_one();
}

void JudgementQueue::remove(Judgement judgement) {
  Work& work = work_.at(judgement);
  for (const std::string& id : work.ids) unfinished_.erase(id);
  work.stop.request_stop();
  work.changed->notify_all();
  if (!work.is_running) std::erase(queued_, judgement);
  work_.erase(judgement);
}

void JudgementQueue::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [this] { return !queued_.empty(); }) && !stop.stop_requested()) {
    const Judgement judgement = queued_.front();
    queued_.pop_front();
    work_.at(judgement).is_running = true;
    std::stop_source ending = work_.at(judgement).stop;
    lock.unlock();
    const std::stop_callback pass_on(stop, [&] { ending.request_stop(); });
    judge(judgement, ending.get_token());
    lock.lock();
  }
}

// While the store fails, as on a full disk, the callers wait and nothing is lost.
void JudgementQueue::judge(Judgement judgement, const std::stop_token& stop) {
  std::optional<JudgementResult> result;
  for (bool is_logged = false;; is_logged = true) {
    try {
      std::unique_lock lock(mutex_);
      if (!result && !stop.stop_requested()) {
        const JudgementRequest request = store_.request_of(judgement);
        lock.unlock();
        result = settings_.judge(request, stop);
        lock.lock();
      }
      if (stop.stop_requested()) return;
      store_.finish(judgement, *result);
      ++counts_.judged[result->verdict.at("status")];
      if (!result->reward) ++counts_.unscored;
      counts_.retries += result->retries;
      return remove(judgement);
    } catch (const base::Stopped&) {
      return;
    } catch (const std::exception& failure) {
      if (!is_logged) base::log(base::LogLevel::error, "a judgement waits for its store: {}", failure.what());
    }
    base::sleep_for(kPauseForTheStore, stop);
  }
}

}  // namespace opsmith::daemon
