#pragma once

#include <optional>

#include "base/json.hpp"
#include "daemon/store/campaign_status.hpp"

// What a coordinator knows of its campaigns and devices. Their JSON is that of `opsmith status --json` and of the API.
namespace opsmith::daemon {

struct RunningOperator {
  std::string name;
  int round = 0;
  std::string activity;
  int64_t since_ms = 0;
};

/// The part of its status that a run keeps its coordinator told of.
struct CampaignProgress {
  RunInfo run;
  Totals totals;  ///< Of this run's operators.
  std::vector<RunningOperator> running;
  int attempts_running = 0;
  int attempts_queued = 0;
  int priority = 0;
  int share = 1;
  int64_t until_ms = 0;

  static CampaignProgress of(const Plan& plan, const CampaignStatus& status);
};

struct CampaignListing {
  int id = 0;
  int pid = 0;  ///< 0 unless it has a process.
  fs::path output;
  CampaignState state = CampaignState::starting;
  std::optional<int> exit_code;
  std::string error;
  std::string waits_because;
  fs::path log;
  std::optional<CampaignProgress> progress;

  bool is_live() const { return !exit_code; }
};

struct DeviceStatus {
  int id = 0;
  std::string backend;
  std::string node;  ///< This and the job are empty unless it is a cluster's.
  std::string job;
  std::string state;  ///< free, leased, draining, drained or quarantined.
  std::optional<std::string> health_problem;
  std::optional<std::string> holder;
  int campaign = 0;  ///< The holder's.
  int leases = 0;
  double busy_seconds = 0;
};

struct LeaseSpan {
  int device = 0;
  std::string backend;
  std::string holder;
  int64_t from_ms = 0;
  int64_t to_ms = 0;
};

struct ServiceStatus {
  int pid = 0;
  std::string page;  ///< The address of the status page, if there is one.
  std::vector<CampaignListing> campaigns;
  std::vector<DeviceStatus> devices;
  int64_t waiting = 0;  ///< Requests for a device.
};

void to_json(Json& json, const RunningOperator& op);
void from_json(const Json& json, RunningOperator& op);
void to_json(Json& json, const CampaignProgress& progress);
void from_json(const Json& json, CampaignProgress& progress);
void to_json(Json& json, const CampaignListing& listing);
void from_json(const Json& json, CampaignListing& listing);
void to_json(Json& json, const DeviceStatus& device);
void from_json(const Json& json, DeviceStatus& device);
void to_json(Json& json, const LeaseSpan& span);
void from_json(const Json& json, LeaseSpan& span);

}  // namespace opsmith::daemon
