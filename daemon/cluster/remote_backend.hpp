#pragma once

#include "daemon/cluster/remote_task_client.hpp"
#include "sandbox/execution/backend.hpp"

namespace opsmith::daemon {

/// Builds on this machine, and has a cluster's workers do all that needs a card. `do_remote_work` is the workers' half.
class RemoteBackend : public sandbox::Backend {
 public:
  /// `setup` tells a worker how to make a backend like `local`.
  RemoteBackend(std::unique_ptr<sandbox::Backend> local, messages::WorkerSetup setup)
      : local_(std::move(local)), setup_(std::move(setup)) {}

  RemoteTaskClient& remote_tasks() { return remote_tasks_; }
  /// Waits for a worker, and throws unless it sees what we write in `shared`, has the `readable` files and can use its
  /// card. Up to `tries` cards may be unhealthy.
  void check_first_worker(const std::vector<fs::path>& shared, const std::vector<fs::path>& readable, int tries,
                          const sandbox::LeaseSource& leases, const std::stop_token& stop);

  std::string name() const override { return local_->name(); }
  std::string soc() const override { return local_->soc(); }
  bool has_real_cards() const override { return local_->has_real_cards(); }
  bool starts_workers_without_a_lease() const override { return false; }
  bool has_catlass() const override { return local_->has_catlass(); }
  fs::path headers() const override { return local_->headers(); }
  void prepare(const std::stop_token& stop) override { local_->prepare(stop); }
  void build(const sandbox::Candidate& candidate, const fs::path& tree, const std::stop_token& stop) override {
    local_->build(candidate, tree, stop);
  }
  void add_triton_launcher(const fs::path& tree, const std::stop_token& stop) override {
    local_->add_triton_launcher(tree, stop);
  }

  sandbox::Outcome run_worker(int device, const std::string& worker, const std::vector<std::string>& arguments,
                              sandbox::Access access, std::chrono::seconds time_limit,
                              const std::stop_token& stop) override;
  std::optional<std::string> check_device_health(int device, const std::stop_token& stop) override;
  std::vector<std::string> find_foreign_processes(int device, const std::stop_token& stop) override;

 private:
  messages::RemoteResult ask(int device, messages::RemoteWork work, const std::stop_token& stop, int channel = -1);

  std::unique_ptr<sandbox::Backend> local_;
  messages::WorkerSetup setup_;
  RemoteTaskClient remote_tasks_;
};

/// Throws unless this machine sees the files that the work was sent with.
void require_shared_files(const messages::RemoteWork& work);
/// Does on a cluster worker what a `RemoteBackend` has asked. `channel` is for the jail, if the work has one.
messages::RemoteResult do_remote_work(sandbox::Backend& backend, int device, const messages::RemoteWork& work,
                                      int channel, const std::stop_token& stop);

}  // namespace opsmith::daemon
