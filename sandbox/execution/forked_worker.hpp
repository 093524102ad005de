#pragma once

#include "sandbox/execution/python_worker.hpp"

namespace opsmith::sandbox {

/// A candidate's worker that is forked in a jail of the `fork_server`, which has imported PyTorch already.
class ForkedWorker : public PythonWorker {
 public:
  /// `give_back` gets the jail, emptied, unless this worker ends badly or leaves anything behind.
  ForkedWorker(std::unique_ptr<WorkerJail> jail, std::function<void(std::unique_ptr<WorkerJail>)> give_back);
  ForkedWorker(const ForkedWorker&) = delete;
  ForkedWorker& operator=(const ForkedWorker&) = delete;
  ~ForkedWorker() override;

 private:
  const base::Fd& channel() const override { return channel_; }
  Outcome bring_to_an_end() override;

  std::function<void(std::unique_ptr<WorkerJail>)> give_back_;
  base::Fd channel_;  ///< Not the jail's, so that a candidate cannot speak for the fork server.
  bool is_clean_ = false;
};

}  // namespace opsmith::sandbox
