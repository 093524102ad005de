#include "daemon/api/catalog.hpp"

#include "base/text.hpp"
#include "daemon/reports/reports.hpp"
#include "daemon/reports/results_file.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::chrono::milliseconds kLookLasts(250);
constexpr std::chrono::seconds kLeasesLast(2);
/// A run that is killed leaves its file as it was.
constexpr std::chrono::seconds kRunningLasts(5);

}  // namespace

std::shared_ptr<const Catalog::Look> Catalog::look() {
  const std::scoped_lock lock(mutex_);
  if (latest_ && std::chrono::steady_clock::now() - looked_at_ < kLookLasts) return latest_;
  const Json status = sources_.ask_coordinator ? sources_.ask_coordinator({{"do", "status"}}) : Json();
  Look look{.devices = base::array_member(status, "devices"), .waiting = base::integer_member(status, "waiting")};
  for (const Json& listed : base::array_member(status, "campaigns")) {
    const fs::path output = listed.at("output").get<std::string>();
    const bool is_ours = sources_.folders.empty() || listed.at("pid") == ::getpid();
    if (!is_ours) continue;
    const auto overview = overview_of(output);
    look.entries.push_back({overview->campaign(listed, look.devices), overview});
  }
  for (const fs::path& output : look.entries.empty() ? sources_.folders : std::vector<fs::path>()) {
    const auto overview = overview_of(output);
    look.entries.push_back({overview->campaign(), overview});
    look.entries.back().campaign["id"] = look.entries.size();
  }
  std::erase_if(folders_,
                [&](const auto& each) { return std::ranges::count(look.entries, each.first, &Entry::output) == 0; });
  looked_at_ = std::chrono::steady_clock::now();
  return latest_ = std::make_shared<const Look>(std::move(look));
}

std::shared_ptr<const Overview> Catalog::overview_of(const fs::path& output) {
  std::error_code absent;
  const fs::path file = output / kResultsFile;
  const std::string stamp =
      fmt::format("{}-{}", fs::last_write_time(file, absent).time_since_epoch().count(), fs::file_size(file, absent));
  const TimePoint now = std::chrono::steady_clock::now();
  Cached& cached = folders_[output];
  if (cached.stamp == stamp && (cached.overview->head.at("state") != "running" || now - cached.read_at < kRunningLasts))
    return cached.overview;

  Json results{{"output", output.native()}, {"state", "starting"}};
  try {
    if (!absent) results = read_results(output);
  } catch (const base::Error& failure) {
    results["stopped"] = failure.what();  // One spoiled folder hides no other.
  }
  Overview overview(results);
  overview.head["revision"] = stamp + base::text_member(results, "state");
  cached = {stamp, now, std::make_shared<const Overview>(std::move(overview))};
  return cached.overview;
}

Catalog::Entry Catalog::find(const std::string& id) {
  const std::shared_ptr<const Look> now = look();
  for (const Entry& entry : now->entries) {
    if (entry.campaign.at("id").dump() == id) return entry;
  }
  throw NotFound("there is no campaign {}", base::headline(id));
}

Json Catalog::leases() {
  const std::scoped_lock lock(mutex_);
  if (sources_.ask_coordinator && std::chrono::steady_clock::now() - leases_asked_at_ > kLeasesLast) {
    leases_ = sources_.ask_coordinator({{"do", "leases"}}).at("leases");
    leases_asked_at_ = std::chrono::steady_clock::now();
  }
  return leases_;
}

Json Catalog::give_order(const Entry& entry, const std::string& order, const std::string& operators) {
  if (entry.campaign.at("takes_orders") == false) throw base::Error("this is only its folder; run its command again");
  const Json answer = sources_.ask_coordinator(
      {{"do", "order"}, {"order", order}, {"campaign", entry.campaign.at("id")}, {"operators", operators}});
  const std::scoped_lock lock(mutex_);
  latest_.reset();
  return {{"text", answer.at("text")}};
}

}  // namespace opsmith::daemon
