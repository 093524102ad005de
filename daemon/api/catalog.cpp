#include "daemon/api/catalog.hpp"

#include "base/text.hpp"
#include "daemon/reports/results_file.hpp"
#include "daemon/store/read_status.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::chrono::milliseconds kSnapshotLasts(250);
constexpr std::chrono::seconds kLeasesLast(2);
/// A run that is killed leaves its files as they were.
constexpr std::chrono::seconds kRunningLasts(5);

/// Changes whenever the folder's status may have.
std::string stamp_of(const fs::path& output) {
  const fs::path store = Plan{.output = output}.store_folder();
  const fs::path state = Store::file_in(store);
  std::string stamp;
  for (const fs::path& path : {state, fs::path(state.native() + "-wal"), store / "runs", output / kResultsFile}) {
    std::error_code absent;
    stamp += fmt::format("{} {} ", fs::last_write_time(path, absent).time_since_epoch().count(),
                         fs::file_size(path, absent));
  }
  return stamp;
}

}  // namespace

std::shared_ptr<const Catalog::Snapshot> Catalog::snapshot() {
  const std::scoped_lock lock(mutex_);
  if (latest_ && std::chrono::steady_clock::now() - taken_at_ < kSnapshotLasts) return latest_;
  const ServiceStatus service =
      sources_.coordinator != nullptr ? sources_.coordinator->ask(messages::GetStatus()) : ServiceStatus();
  Snapshot snapshot{.devices = service.devices, .waiting = service.waiting, .is_daemon = sources_.folders.empty()};
  for (const CampaignListing& listing : service.campaigns) {
    if (!sources_.folders.empty() && listing.pid != ::getpid()) continue;
    const auto overview = overview_of(listing.output);
    snapshot.entries.push_back({listing.id, true, overview->campaign(&listing, service.devices), overview});
  }
  for (const fs::path& output : snapshot.entries.empty() ? sources_.folders : std::vector<fs::path>()) {
    const auto overview = overview_of(output);
    const int id = static_cast<int>(snapshot.entries.size()) + 1;
    snapshot.entries.emplace_back(Entry{id, false, overview->campaign(), overview}).campaign["id"] = id;
  }
  std::erase_if(folders_, [&](const auto& each) {
    return std::ranges::count(snapshot.entries, each.first, &Entry::output) == 0;
  });
  taken_at_ = std::chrono::steady_clock::now();
  return latest_ = std::make_shared<const Snapshot>(std::move(snapshot));
}

std::shared_ptr<const Catalog::Snapshot> Catalog::final_snapshot() {
  if (sources_.coordinator == nullptr || sources_.folders.empty()) return nullptr;
  {
    const std::scoped_lock lock(mutex_);
    latest_.reset();
    for (auto& [output, cached] : folders_) cached.cost = {};
  }
  return snapshot();
}

std::shared_ptr<const Overview> Catalog::overview_of(const fs::path& output) {
  const std::string stamp = stamp_of(output);
  const TimePoint now = std::chrono::steady_clock::now();
  Cached& cached = folders_[output];
  if (cached.overview) {
    const bool may_have_died = cached.overview->state == CampaignState::running && now - cached.read_at > kRunningLasts;
    // Reading takes at most a tenth of the time, however large the campaign is.
    if ((cached.stamp == stamp && !may_have_died) || now - cached.read_at < 10 * cached.cost) return cached.overview;
  }
  CampaignStatus status{.output = output};
  try {
    if (is_campaign_folder(output) || fs::exists(output / kResultsFile)) status = read_status(output);
  } catch (const std::exception& failure) {
    status.run.halt = failure.what();  // One damaged folder hides no other.
  }
  auto overview = std::make_shared<const Overview>(status);
  // Time that was spent waiting for the folder's lock must not keep the next reading far off.
  const auto cost = std::min<TimePoint::duration>(std::chrono::steady_clock::now() - now, kRunningLasts / 5);
  cached = {stamp, now, cost, overview};
  return overview;
}

Catalog::Entry Catalog::find(const std::string& id) {
  const std::shared_ptr<const Snapshot> now = snapshot();
  for (const Entry& entry : now->entries) {
    if (std::to_string(entry.id) == id) return entry;
  }
  throw NotFound("there is no campaign {}", base::headline(id));
}

std::vector<LeaseSpan> Catalog::leases() {
  const std::scoped_lock lock(mutex_);
  if (sources_.coordinator != nullptr && std::chrono::steady_clock::now() - leases_asked_at_ > kLeasesLast) {
    leases_ = sources_.coordinator->ask(messages::GetLeases()).leases;
    leases_asked_at_ = std::chrono::steady_clock::now();
  }
  return leases_;
}

std::string Catalog::send_command(const Entry& entry, messages::Action action, const std::string& operators) {
  if (!entry.takes_commands) throw base::Error("this is only its folder; run its command again");
  const messages::CommandResult result = sources_.coordinator->ask(messages::Command{entry.id, action, operators});
  const std::scoped_lock lock(mutex_);
  latest_.reset();
  if (folders_.contains(entry.output())) folders_.at(entry.output()).cost = {};
  return result.text;
}

}  // namespace opsmith::daemon
