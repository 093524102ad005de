#include "daemon/service/campaign_registry.hpp"

#include <re2/re2.h>

#include "base/error.hpp"

namespace opsmith::daemon {
namespace {

constexpr int64_t kRegistryFormat = 1;

bool is_fit_to_keep(const std::string& variable) {
  static const RE2 kKept(
      R"(HOME|LANG|TZ|(LD_LIBRARY_|PYTHON)?PATH|PYTHONUSERBASE|XDG_\w+_HOME|CATLASS_HOME|CLAUDE_CONFIG_DIR|)"
      R"(OPSMITH_(HOME|CACHE|PYTHON|CONFIG|LOG|ASCEND_ROOT)|ASCEND_\w+_(PATH|HOME)|(ANTHROPIC|OPENAI)\w*_MODEL|CC_TRACE_ENABLED|)"
      R"(SLURM_(CONF|CONF_SERVER|CLUSTERS|ACCOUNT|PARTITION|QOS))");
  return RE2::FullMatch(variable, kKept);
}

}  // namespace

void to_json(Json& json, const Invocation& invocation) {
  json = {{"arguments", invocation.arguments},
          {"directory", invocation.directory.native()},
          {"environment", invocation.environment},
          {"umask", invocation.umask}};
}

void from_json(const Json& json, Invocation& invocation) {
  invocation = {json.at("arguments"), json.at("directory").get<std::string>(), json.at("environment"),
                json.at("umask")};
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
  for (const auto& [id, record] : registry.campaigns) {
    if (record.keys.empty()) continue;  // It never started, and its arguments have not been cleared of secrets.
    Invocation kept = record.invocation;
    kept.arguments = record.kept_arguments;
    kept.environment = with_kept_variables({}, kept.environment);
    campaigns.push_back({{"id", id},
                         {"identity", record.identity},
                         {"output", record.output},
                         {"invocation", kept},
                         {"until", record.until},
                         // A command line that has lost a secret is of no use again, and no digest matches this.
                         {"keys", kept.arguments == record.invocation.arguments ? record.keys : "withheld"},
                         {"audience", record.notify_target},
                         {"added_devices", record.added_devices},
                         {"held_over", record.is_held_over},
                         {"state", name_of(record.state)},
                         {"paused", record.is_paused},
                         {"exit_code", record.exit_code},
                         {"complaint", record.error},
                         {"glance", record.progress ? Json(*record.progress) : Json::object()}});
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
    for (const Json& device : saved.at("drained")) registry.drained.emplace(device.at("backend"), device.at("id"));
    for (const Json& each : saved.at("campaigns")) {
      CampaignRecord record{each.at("id"),
                            each.at("identity"),
                            each.at("output"),
                            each.at("invocation"),
                            each.at("until"),
                            each.at("keys"),
                            parse_campaign_state(each.at("state")),
                            each.at("paused"),
                            each.at("exit_code"),
                            each.at("complaint")};
      if (each.at("glance").contains("summary")) record.progress = each.at("glance").get<CampaignProgress>();
      record.invocation.environment = with_kept_variables(own_environment, record.invocation.environment);
      record.lacks_keys = true;
      record.notify_target = each.at("audience").get<NotifyTarget>();
      record.added_devices = each.at("added_devices").get<std::set<int>>();
      record.is_held_over = each.at("held_over");
      record.kept_arguments = record.invocation.arguments;
      registry.campaigns.emplace(record.id, std::move(record));
    }
  } catch (const Json::exception& failure) {
    throw base::Error("{} is damaged ({}); move it away, and submit its campaigns again", file.native(),
                      failure.what());
  }
  return registry;
}

}  // namespace opsmith::daemon
