#pragma once

#include "base/sqlite.hpp"
#include "daemon/rewards/judgement_request.hpp"

namespace opsmith::daemon {

struct JudgementResult {
  std::optional<double> reward;
  OrderedJson verdict;
  std::string feedback;
  int retries = 0;  ///< Not stored.
};

/// Owns judgements.db. Requests with equal keys share one judgement. For one thread at a time.
class JudgementStore {
 public:
  using Judgement = int64_t;

  struct StoredRequest {
    std::string digest;
    std::optional<Judgement> judgement;  ///< Nothing once it is cancelled.
  };

  explicit JudgementStore(const fs::path& file);

  std::optional<StoredRequest> find_request(const std::string& id);
  /// The judgement of that key which waits or has a reward. One that ended without a reward is worth another try.
  std::optional<Judgement> find_judgement(const std::string& key);
  /// The ids of the requests that wait, with their judgements, oldest first.
  std::vector<std::pair<std::string, Judgement>> unfinished();

  /// Joins the request to `existing`, or else to a new judgement of that key.
  Judgement add(const JudgementRequest& request, const std::string& key, std::optional<Judgement> existing);
  /// Also drops its judgement, if it `was_the_last` to wait for it.
  void cancel(const std::string& id, Judgement judgement, bool was_the_last);
  /// Also drops the sources and, now and then, what is past its time.
  void finish(Judgement judgement, const JudgementResult& result);

  JudgementRequest request_of(Judgement judgement);
  /// The JSON of a finished one, with `reward`, `verdict` and `feedback`.
  std::string result_of(Judgement judgement);

 private:
  void drop_old_results();

  base::Database database_;
};

}  // namespace opsmith::daemon
