#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>

#include "daemon/channel.hpp"
#include "daemon/cluster/slurm_cluster_manager.hpp"
#include "daemon/devices/device_allocator.hpp"
#include "daemon/service/campaign_process.hpp"
#include "daemon/service/notifier.hpp"

namespace opsmith::daemon {

/// Owns the allocation table, and stands between campaigns and whoever watches or steers them. The daemon is a
/// coordinator that starts campaigns; an `opsmith run` without a daemon has a coordinator of its own. All of it runs on
/// one loop.
class Coordinator {
 public:
  struct Settings {
    int slots = DeviceAllocator::kMostSlots;
    NotifyTarget notify_target;
    /// Both get lines that are also logged; the second from any thread.
    std::function<void(const std::string&)> print = [](const std::string&) {};
    std::function<void(const std::string&)> warn = [](const std::string&) {};
    /// The rest is for the daemon.
    fs::path program;
    fs::path registry_file;
    fs::path log_folder;
    std::string page;                        ///< The address of its status page, if it has one.
    std::string backend;                     ///< Of the machine.
    std::vector<int> devices;                ///< For campaigns that name none.
    std::vector<std::string> cluster_flags;  ///< Likewise.
    std::string checks;                      ///< Likewise, unless it is empty.
    /// Ends with its last campaign, and resumes none by itself.
    bool is_on_demand = false;
  };

  Coordinator(EventLoop& loop, Settings settings);
  ~Coordinator();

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
  /// The reward service has its devices as a campaign of this number would.
  static constexpr int kRewards = -1;

  struct Connection {
    std::unique_ptr<Channel> channel;
    bool is_trusted = false;
    int campaign = 0;  ///< If it is a campaign's own.
  };

  /// A campaign that is starting or running.
  struct ActiveCampaign {
    Peer peer = 0;
    std::unique_ptr<CampaignProcess> process;  ///< Null for the campaign that this coordinator is embedded in.
    std::optional<sandbox::Outcome> exit;      ///< Kept until all that the process has sent is read.
    bool has_joined = false;
    bool is_cancelled = false;
    int crashes = 0;
    std::optional<CampaignRecord> before;  ///< What stands again if this start is refused.
    std::set<Peer> followers;
    std::deque<messages::OutputLine> latest_lines;
    std::set<messages::ReturnAddress> unanswered_commands;
    std::optional<Clock::time_point> stalled_since;
    std::set<const NotifyTarget*> told_of_stall;
  };

  // coordinator.cpp: connections, and what campaigns say.
  void stop_listening();
  Peer admit(base::Fd socket, bool is_trusted);
  void receive(Peer peer, const std::string& line);
  /// These two return the reply, unless that comes later.
  std::optional<Message> serve_client(messages::ReturnAddress from, const Message& message);
  std::optional<Message> serve_campaign(int id, const Message& message);
  void drop(Peer peer);
  void send(Peer peer, const Message& message, int64_t answers = 0);
  messages::Joined join(Peer peer, const messages::Join& request);
  void join_rewards(Peer peer, const messages::JoinRewards& request);
  void send_to_campaign(int campaign, const Message& message);
  void take_devices_from(int campaign);
  std::string obstacle(int campaign) const;
  void review();
  void watch_for_stall(const CampaignRecord& record, ActiveCampaign& active);
  void notify(const NotifyTarget& target, const char* event, const CampaignRecord& record, const std::string& text);
  void warn(const std::string& text) const;

  // coordinator_commands.cpp: what clients ask.
  ServiceStatus status() const;
  CampaignListing listing_of(const CampaignRecord& record) const;
  std::optional<Message> take_command(messages::ReturnAddress from, const messages::Command& command);
  messages::CommandResult command_while_starting(int id, const messages::Command& command);
  messages::CommandResult command_after_end(Peer peer, CampaignRecord& record, const messages::Command& command);
  void change_device(const messages::ChangeDevice& change);

  // coordinator_campaigns.cpp: starting and ending them.
  messages::Submitted submit(Peer peer, const messages::Submit& request);
  void launch(CampaignRecord& record, const Invocation& invocation);
  void launch_again(CampaignRecord& record);
  void pass_on(int id, const messages::OutputLine& line);
  void handle_exit(int id);
  void conclude(CampaignRecord& record, int exit_code);
  void announce(int id, const std::string& text) const;
  void save();
  fs::path log_of(int id) const;

  EventLoop& loop_;
  Settings settings_;
  DeviceAllocator allocator_;
  SlurmClusterManager cluster_;
  Notifier notifier_;
  CampaignRegistry registry_;
  std::map<int, ActiveCampaign> active_;
  std::map<Peer, Connection> connections_;
  Peer rewards_peer_ = 0;
  Peer next_peer_ = 1;
  std::string token_;
  fs::path socket_;
  std::optional<SocketListener> listener_;
  bool is_shutting_down_ = false;
  bool is_registry_stale_ = false;
  Clock::time_point last_needed_ = Clock::now();
};

}  // namespace opsmith::daemon
