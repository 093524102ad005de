#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "base/error.hpp"
#include "daemon/rewards/judgement_store.hpp"

namespace opsmith::daemon {

/// Keeps requests on disk until each has its result, and has equal ones judged once. Cards and cores are the
/// allocator's and the build pool's to give. Safe across threads.
class JudgementQueue {
 public:
  struct Settings {
    size_t threads = 1;
    size_t capacity = 1;  ///< Of requests that have no result yet.
    /// Throws only Stopped.
    std::function<JudgementResult(const JudgementRequest&, const std::stop_token&)> judge;
  };

  /// Since this process started.
  struct Counts {
    int64_t requests = 0;
    int64_t shared = 0;  ///< Requests that took another's judgement.
    int64_t refused = 0;
    int64_t unscored = 0;
    int64_t retries = 0;
    std::map<std::string, int64_t> judged;  ///< By status.
    int64_t queued = 0;
    int64_t running = 0;
  };

  struct Full : base::Error {
    using base::Error::Error;
  };
  struct IdInUse : base::Error {
    using base::Error::Error;
  };

  /// Takes up what an earlier process left unfinished.
  JudgementQueue(const fs::path& file, Settings settings);

  /// Returns the request's id, which it makes up if need be. The same request again changes nothing. Requests with
  /// equal digests and `context` share their judgement.
  std::string submit(JudgementRequest request, const std::string& context);
  /// Returns whether the request has ended, or is unknown, before that time is over or `stop` comes.
  bool await(const std::string& id, std::chrono::milliseconds longest, const std::stop_token& stop);
  /// Its `id` and `state` and, if it has ended, its result. Null for an unknown id.
  OrderedJson describe(const std::string& id);
  /// Does nothing to a request that has ended.
  void cancel(const std::string& id);
  Counts counts() const;
  /// Breaks off the judgements under way, and waits for that. They stay in the store.
  void stop();

 private:
  using Judgement = JudgementStore::Judgement;

  struct Work {
    std::set<std::string> ids;
    bool is_running = false;
    std::stop_source stop;
    std::shared_ptr<std::condition_variable_any> changed = std::make_shared<std::condition_variable_any>();
  };

  void enter(const std::string& id, Judgement judgement);
  void remove(Judgement judgement);
  void work(const std::stop_token& stop);
  void judge(Judgement judgement, const std::stop_token& stop);

  Settings settings_;
  mutable std::mutex mutex_;
  JudgementStore store_;
  std::map<std::string, Judgement> unfinished_;  ///< By id.
  std::map<Judgement, Work> work_;
  std::deque<Judgement> queued_;
  std::condition_variable_any has_work_;
  Counts counts_;
  std::vector<std::jthread> threads_;
};

}  // namespace opsmith::daemon
