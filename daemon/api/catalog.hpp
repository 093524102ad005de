#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include "base/error.hpp"
#include "daemon/service/coordinator_client.hpp"
#include "daemon/web/overview.hpp"

namespace opsmith::daemon {

/// Answered with 404.
struct NotFound : base::Error {
  using base::Error::Error;
};

/// The campaigns that a server shows. It reads their stores and asks their coordinator, and shares nothing with them.
/// Safe across threads; however many ask, it reads a few times a second at most.
class Catalog {
 public:
  struct Sources {
    CoordinatorClient* coordinator = nullptr;
    /// Empty for all of the coordinator's.
    std::vector<fs::path> folders;
  };
  struct Entry {
    int id = 0;
    bool takes_commands = false;
    Json campaign;
    std::shared_ptr<const Overview> overview;

    const fs::path& output() const { return overview->output; }
  };
  struct Snapshot {
    std::vector<Entry> entries;
    std::vector<DeviceStatus> devices;
    int64_t waiting = 0;
    bool is_daemon = false;
  };

  explicit Catalog(Sources sources) : sources_(std::move(sources)) {}

  std::shared_ptr<const Snapshot> snapshot();
  /// As things are now, however recent the latest one is. Null unless the server is that of one run.
  std::shared_ptr<const Snapshot> final_snapshot();
  Entry find(const std::string& id);
  /// The devices' latest leases.
  std::vector<LeaseSpan> leases();
  /// Returns the campaign's answer.
  std::string send_command(const Entry& entry, messages::Action action, const std::string& operators);

 private:
  using TimePoint = std::chrono::steady_clock::time_point;
  struct Cached {
    std::string stamp;
    TimePoint read_at;
    TimePoint::duration cost{};
    std::shared_ptr<const Overview> overview;
  };

  std::shared_ptr<const Overview> overview_of(const fs::path& output);

  Sources sources_;
  std::mutex mutex_;
  std::shared_ptr<const Snapshot> latest_;
  TimePoint taken_at_;
  std::vector<LeaseSpan> leases_;
  TimePoint leases_asked_at_;
  std::map<fs::path, Cached> folders_;
};

}  // namespace opsmith::daemon
