#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "base/error.hpp"
#include "base/files.hpp"
#include "daemon/web/overview.hpp"

namespace opsmith::daemon {

/// Answered with 404.
struct NotFound : base::Error {
  using base::Error::Error;
};

/// The campaigns that a server shows. It reads their files and asks their coordinator, and shares nothing with them.
/// Safe across threads; however many ask, it looks a few times a second at most.
class Catalog {
 public:
  struct Sources {
    /// Empty if there is no coordinator.
    std::function<Json(const Json&)> ask_coordinator;
    /// Empty for all of the coordinator's.
    std::vector<fs::path> folders;
  };

  struct Entry {
    Json campaign;
    std::shared_ptr<const Overview> overview;

    fs::path output() const { return campaign.at("output").get<std::string>(); }
  };

  struct Look {
    std::vector<Entry> entries;
    Json devices = Json::array();
    int64_t waiting = 0;
  };

  explicit Catalog(Sources sources) : sources_(std::move(sources)) {}

  std::shared_ptr<const Look> look();
  Entry find(const std::string& id);
  /// The cards' latest leases.
  Json leases();
  Json give_order(const Entry& entry, const std::string& order, const std::string& operators);

 private:
  using TimePoint = std::chrono::steady_clock::time_point;

  struct Cached {
    std::string stamp;
    TimePoint read_at;
    std::shared_ptr<const Overview> overview;
  };

  std::shared_ptr<const Overview> overview_of(const fs::path& output);

  Sources sources_;
  std::mutex mutex_;
  std::shared_ptr<const Look> latest_;
  TimePoint looked_at_;
  Json leases_ = Json::array();
  TimePoint leases_asked_at_;
  std::map<fs::path, Cached> folders_;
};

}  // namespace opsmith::daemon
