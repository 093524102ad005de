#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>

#include "daemon/channel.hpp"
#include "daemon/cluster/slurm_fleet.hpp"
#include "daemon/devices/lender.hpp"
#include "daemon/hub/notifier.hpp"
#include "daemon/hub/runner.hpp"

namespace opsmith::daemon {

/// Owns the allocation table, and stands between campaigns and whoever watches or steers them. The daemon is a hub that
/// starts campaigns; an `opsmith run` without a daemon has a hub of its own. All of it runs on one loop.
class Hub {
 public:
  struct Settings {
    int seats = Lender::kMostSeats;
    Audience audience;
    /// Gets the hub's own events, and its complaints from any thread.
    std::function<void(const std::string&)> log;

    /// The rest is for the daemon.
    fs::path program;
    fs::path roster_file;
    fs::path log_folder;
    std::string page;                        ///< The address of its status page, if it has one.
    std::string backend;                     ///< Of the machine.
    std::vector<int> devices;                ///< For campaigns that name none.
    std::vector<std::string> cluster_flags;  ///< Likewise.
    std::string checks;                      ///< Likewise, unless it is empty.
    /// Ends with its last campaign, and resumes none by itself.
    bool is_on_demand = false;
  };

  Hub(EventLoop& loop, Settings settings);
  ~Hub();

  void set_page(std::string url) { settings_.page = std::move(url); }
  /// Takes clients there, until it is dropped.
  void listen(const fs::path& socket);
  /// One end of a connection that needs no token.
  base::Fd connect();
  /// Resumes the campaigns that were running when the daemon last ended.
  void restore();
  /// Interrupts every campaign, to be resumed by `restore`, and then stops the loop.
  void shut_down();

 private:
  using Peer = int64_t;

  struct Connection {
    std::unique_ptr<Channel> channel;
    bool is_trusted = false;
    int campaign = 0;  ///< If it is a campaign's own.
  };

  /// A campaign that is starting or running.
  struct Presence {
    Peer peer = 0;
    std::unique_ptr<Runner> runner;
    bool has_joined = false;
    bool is_cancelled = false;
    int crashes = 0;
    std::optional<RosterEntry> before;  ///< What stands again if this start is refused.
    std::set<Peer> followers;
    std::deque<std::string> latest_lines;
    std::set<std::pair<Peer, int64_t>> unanswered_orders;
    std::optional<Clock::time_point> stalled_since;
    std::set<const Audience*> told_of_stall;
  };

  // hub.cpp: connections, and what campaigns say.
  void stop_listening();
  Peer admit(base::Fd socket, bool is_trusted);
  void receive(Peer peer, const std::string& line);
  std::optional<Json> serve(Peer peer, const Json& message);
  void drop(Peer peer);
  void send(Peer peer, const Json& message);
  Json join(Peer peer, const Json& message);
  void take_cards_from(int campaign);
  std::string obstacle(int campaign) const;
  void review();
  void watch_for_stall(const RosterEntry& entry, Presence& presence);
  void notify(const Audience& audience, const char* event, const RosterEntry& entry, const std::string& text);

  // hub_orders.cpp: what clients ask.
  Json status() const;
  Json describe(const RosterEntry& entry) const;
  RosterEntry& entry_named_in(const Json& message);
  std::optional<Json> take_order(Peer peer, const Json& order);
  Json order_while_starting(RosterEntry& entry, const std::string& order);
  Json order_after_end(Peer peer, RosterEntry& entry, const Json& order);
  Json change_devices(const Json& order);

  // hub_campaigns.cpp: starting and ending them.
  Json submit(Peer peer, const Json& message);
  void launch(RosterEntry& entry, const Invocation& invocation);
  void launch_again(RosterEntry& entry);
  void pass_on_line(int id, const std::string& line);
  void on_exit(int id, const sandbox::Outcome& outcome);
  void conclude(RosterEntry& entry, int exit_code);
  void save();
  fs::path log_of(int id) const;

  EventLoop& loop_;
  Settings settings_;
  Lender lender_;
  SlurmFleet fleet_;
  Notifier notifier_;
  Roster roster_;
  std::map<int, Presence> present_;
  std::map<Peer, Connection> connections_;
  Peer next_peer_ = 1;
  std::string token_;
  fs::path socket_;
  std::optional<Doorway> doorway_;
  bool is_shutting_down_ = false;
  bool is_roster_stale_ = false;
  Clock::time_point last_needed_ = Clock::now();
};

}  // namespace opsmith::daemon
