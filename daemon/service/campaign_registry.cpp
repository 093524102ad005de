#include "daemon/service/campaign_registry.hpp"

#include <re2/re2.h>

#include "base/error.hpp"

namespace opsmith::daemon {
namespace {

constexpr int64_t kRegistryFormat = 1;

bool is_fit_to_keep(const std::string& variable) {
  static const RE2 kKept(
      R"(HOME|LANG|TZ|(LD_LIBRARY_|PYTHON)?PATH|PYTHONUSERBASE|XDG_\w+_HOME|CATLASS_HOME|CLAUDE_CONFIG_DIR|)"
      R"(OPSMITH_(HOME|CACHE|PYTHON|CONFIG|ASCEND_ROOT)|ASCEND_\w+_(PATH|HOME)|(ANTHROPIC|OPENAI)\w*_MODEL|CC_TRACE_ENABLED|)"
      R"(SLURM_(CONF|CONF_SERVER|CLUSTERS|ACCOUNT|PARTITION|QOS))");
  return RE2::FullMatch(variable, kKept);
}

}  // namespace

Json Invocation::to_json() const {
  return {{"arguments", arguments}, {"directory", directory.native()}, {"environment", environment}, {"umask", umask}};
}

Invocation Invocation::from_json(const Json& json) {
  return {json.at("arguments"), json.at("directory").get<std::string>(), json.at("environment"), json.at("umask")};
}

sandbox::Environment with_kept_variables(const sandbox::Environment& others, const sandbox::Environment& kept) {
  sandbox::Environment environment;
  for (const auto& variable : others) {
    if (!is_fit_to_keep(variable.first)) environment.insert(variable);
  }
  for (const auto& variable : kept) {
    if (is_fit_to_keep(variable.first)) environment.insert(variable);
  }
  return environment;
}

void save_registry(const fs::path& file, const CampaignRegistry& registry) {
  Json campaigns = Json::array();
  for (const auto& [id, entry] : registry.campaigns) {
    if (entry.keys.empty()) continue;  // It never started, and its arguments have not been cleared of secrets.
    Invocation kept = entry.invocation;
    kept.arguments = entry.kept_arguments;
    kept.environment = with_kept_variables({}, kept.environment);
    campaigns.push_back({{"id", id},
                         {"identity", entry.identity},
                         {"output", entry.output},
                         {"invocation", kept.to_json()},
                         {"until", entry.until},
                         // A command line that has lost a secret is of no use again, and no digest matches this.
                         {"keys", kept.arguments == entry.invocation.arguments ? entry.keys : "withheld"},
                         {"audience", entry.notify_target.to_json()},
                         {"added_devices", entry.added_devices},
                         {"held_over", entry.is_held_over},
                         {"state", entry.state},
                         {"paused", entry.is_paused},
                         {"exit_code", entry.exit_code},
                         {"complaint", entry.complaint},
                         {"glance", entry.summary}});
  }
  Json drained = Json::array();
  for (const auto& [backend, id] : registry.drained) drained.push_back({{"backend", backend}, {"id", id}});
  base::write_atomically(
      file, base::dump(Json{{"format", kRegistryFormat}, {"campaigns", campaigns}, {"drained", drained}}, 1));
  std::error_code its_folder_is_closed;
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write, its_folder_is_closed);
}

CampaignRegistry load_registry(const fs::path& file, const sandbox::Environment& own_environment) {
  if (!fs::exists(file)) return {};
  const Json saved = base::parse_json(base::read_file(file), file.native());
  if (const int64_t format = base::integer_member(saved, "format"); format != kRegistryFormat) {
    throw base::Error("{} has format version {}, and this opsmith reads {}; use a newer opsmith", file.native(), format,
                      kRegistryFormat);
  }
  CampaignRegistry registry;
  try {
    for (const Json& card : saved.at("drained")) registry.drained.emplace(card.at("backend"), card.at("id"));
    for (const Json& each : saved.at("campaigns")) {
      CampaignRecord entry{
          each.at("id"),        each.at("identity"),  each.at("output"), Invocation::from_json(each.at("invocation")),
          each.at("until"),     each.at("keys"),      each.at("state"),  each.at("paused"),
          each.at("exit_code"), each.at("complaint"), each.at("glance")};
      entry.invocation.environment = with_kept_variables(own_environment, entry.invocation.environment);
      entry.lacks_keys = true;
      entry.notify_target = NotifyTarget::from_json(each.at("audience"));
      entry.added_devices = each.at("added_devices").get<std::set<int>>();
      entry.is_held_over = each.at("held_over");
      entry.kept_arguments = entry.invocation.arguments;
      registry.campaigns.emplace(entry.id, std::move(entry));
    }
  } catch (const Json::exception& failure) {
    throw base::Error("{} is damaged ({}); move it away, and submit its campaigns again", file.native(),
                      failure.what());
  }
  return registry;
}

}  // namespace opsmith::daemon
