#pragma once

#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "daemon/channel.hpp"
#include "daemon/service/messages.hpp"

namespace opsmith::daemon {

/// One `srun opsmith worker`. Slurm carries the worker's input and output, so opsmith opens no port, and whoever may
/// not run the user's jobs cannot pose as a worker.
class SlurmJob {
 public:
  /// All are called on the loop.
  struct Events {
    std::function<void(const Message&)> on_message;
    std::function<void(const std::string& why)> on_exit;
    /// After `end`: Slurm has been told, and dropping this will not wait.
    std::function<void()> on_gone;
  };

  SlurmJob(EventLoop& loop, const Cluster& cluster, const std::set<std::string>& excluded_nodes, Events events);
  SlurmJob(const SlurmJob&) = delete;
  SlurmJob& operator=(const SlurmJob&) = delete;
  ~SlurmJob();

  void send(const Message& message) { channel_->send(encode(messages::Envelope{message})); }
  /// Returns at once. A worker that `is_leaving` gets a moment to complete its job; any other job is cancelled, again
  /// and again until Slurm answers or this is dropped.
  void end(bool is_leaving);

 private:
  bool cancel() const;
  void run_srun(const sandbox::Command& srun, const base::Fd& line, const std::stop_token& stop);

  EventLoop& loop_;
  Cluster cluster_;
  Events events_;
  std::string name_;
  std::optional<Channel> channel_;
  std::atomic<int> pid_ = 0;
  std::promise<void> srun_has_ended_;
  std::jthread running_;
  std::jthread ending_;
};

}  // namespace opsmith::daemon
