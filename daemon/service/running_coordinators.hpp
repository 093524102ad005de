#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/service/coordinator_client.hpp"

namespace opsmith::daemon {

/// This user's daemon, and each campaign that runs without it, as they stood when they were asked.
class RunningCoordinators {
 public:
  struct Member {
    std::unique_ptr<CoordinatorClient> client;
    Json status;
    bool is_daemon = false;
  };

  struct Listed {
    CoordinatorClient* coordinator;
    Json campaign;

    bool is_live() const { return campaign.at("exit_code").is_null(); }
  };

  /// Removes the sockets of campaigns that were killed.
  RunningCoordinators();

  const std::vector<Member>& members() const { return members_; }
  std::vector<Listed> campaigns() const;
  /// Those of that output folder: the running ones, and then the others, the latest first.
  std::vector<Listed> in_folder(const fs::path& output) const;
  /// The same, unless `name` is a campaign's number.
  std::vector<Listed> named(const std::string& name, const fs::path& output) const;

 private:
  std::vector<Member> members_;
};

}  // namespace opsmith::daemon
