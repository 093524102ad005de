#pragma once

#include "daemon/api/status_server.hpp"
#include "daemon/campaign/campaign.hpp"
#include "daemon/campaign/resume.hpp"
#include "daemon/service/coordinator_link.hpp"
#include "daemon/setup/campaign_resources.hpp"

namespace opsmith::daemon {

/// Puts one campaign together in this process, and runs it.
class CampaignRun {
 public:
  /// Both may be called from any thread. What they get is also logged, once the output folder is open.
  struct Output {
    std::function<void(const std::string&)> print_event;
    std::function<void(const std::string&)> print_warning;
  };
  struct End {
    int exit_code = 0;
    std::string failure;  ///< Why it could not go on. If so, the rest is unset.
    CampaignStatus status;
    bool has_work_left = false;
  };

  /// Checks each part, and enters the tasks in the store. `daemon` is null unless that started this process.
  CampaignRun(RunOptions& run, CoordinatorClient* daemon, Output output);

  const Remaining& remaining() const { return remaining_; }
  CampaignResources& resources() { return resources_; }
  CoordinatorClient& coordinator() { return *coordinator_; }
  /// Empty without `--http`.
  std::string page_url() const { return page_ ? page_->url() : ""; }

  /// Returns once no child is left.
  End run();
  /// Has the coordinator announce the end.
  void leave(int exit_code) { coordinator_->ask(messages::Leave{exit_code}); }

 private:
  RunOptions& run_;
  fs::path control_folder_;
  CampaignResources resources_;
  std::optional<EmbeddedCoordinator> embedded_;
  CoordinatorClient* coordinator_;
  SharedStatus status_;
  std::optional<StatusServer> page_;
  std::optional<OutputFolder> output_;
  Remaining remaining_;
  std::optional<Campaign> campaign_;
};

/// What a run would do, found without changing anything.
struct DryRun {
  explicit DryRun(RunOptions& run);

  std::optional<CampaignResources> resources;
  std::string obstacle;  ///< Why there are no resources, if there are none.
  Remaining remaining;
};

}  // namespace opsmith::daemon
