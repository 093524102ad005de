#pragma once

#include <vector>

#include "daemon/service/coordinator_client.hpp"

namespace opsmith::daemon {

/// This user's daemon, and each campaign that runs without it, as they stood when they were asked.
class RunningCoordinators {
 public:
  struct Member {
    std::unique_ptr<CoordinatorClient> client;
    ServiceStatus status;
    bool is_daemon = false;
  };
  struct Listed : CampaignListing {
    CoordinatorClient* coordinator = nullptr;
  };

  /// Removes the sockets of campaigns that were killed.
  RunningCoordinators();

  const std::vector<Member>& members() const { return members_; }
  std::vector<Listed> campaigns() const;
  /// The campaign whose number is `name`. Failing that, those of that output folder: the running ones, and then the
  /// others, the latest first.
  std::vector<Listed> named(const std::string& name, const fs::path& output) const;

  /// Adds the devices, or drains them, in every table of that backend. Throws, and changes nothing, if a device to
  /// drain is in none.
  void change_devices(const std::string& backend, const std::vector<int>& devices, bool drains) const;

 private:
  std::vector<Member> members_;
};

}  // namespace opsmith::daemon
