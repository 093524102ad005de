#include "agents/providers/provider.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

using sandbox::Environment;

constexpr std::array kAgentSettings{
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",  "ANTHROPIC_DEFAULT_OPUS_MODEL",  "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",     "CLAUDE_CODE_SUBAGENT_MODEL",    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    "CLAUDE_CODE_MAX_CONTEXT_TOKENS", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "MAX_THINKING_TOKENS"};

std::string value_of(const Environment& variables, const std::string& name) {
  return std::string(base::trim(header(variables, name)));
}

Environment read_settings(const std::vector<fs::path>& files) {
  Environment settings;
  for (const fs::path& file : files) {
    std::error_code unreadable;
    if (!fs::exists(file, unreadable)) continue;
    const std::string text = base::read_file(file, base::kMiB);
    if (base::trim(base::without_bom(text)).empty()) continue;
    const Json json = base::parse_json(text, file.native());
    for (const auto& [name, value] : base::member(json, "env").items()) {
      if (!value.is_null()) settings.emplace(name, value.is_string() ? value.get<std::string>() : base::dump(value));
    }
    if (const std::string model = base::text_member(json, "model"); !model.empty()) {
      settings.emplace("ANTHROPIC_MODEL", model);
    }
  }
  return settings;
}

std::string first_of(const Environment& variables, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = value_of(variables, name); !value.empty()) return value;
  }
  return "";
}

/// Returns whether there were any.
bool take_credentials(const Environment& variables, Endpoint& endpoint) {
  endpoint.key = checked_key(header(variables, "ANTHROPIC_API_KEY"), "ANTHROPIC_API_KEY");
  endpoint.bearer_token = checked_key(header(variables, "ANTHROPIC_AUTH_TOKEN"), "ANTHROPIC_AUTH_TOKEN");
  return !endpoint.key.empty() || !endpoint.bearer_token.empty();
}

/// A key in the settings is for the endpoint that its own folder's settings name. If they name none, it is for the
/// endpoint that the user gave, and not for one that another folder's settings would slip in.
void take_credentials_in_settings(const std::vector<fs::path>& files, bool user_gave_url, Endpoint& endpoint) {
  for (const fs::path& file : files) {
    std::vector<fs::path> siblings{file};
    std::copy_if(files.begin(), files.end(), std::back_inserter(siblings),
                 [&](const fs::path& other) { return other.parent_path() == file.parent_path(); });
    const std::string paired = value_of(read_settings(siblings), "ANTHROPIC_BASE_URL");
    const bool fits = paired.empty() ? user_gave_url || endpoint.base_url == kAnthropicUrl
                                     : tidy_url(paired, Protocol::anthropic, "ANTHROPIC_BASE_URL") == endpoint.base_url;
    if (fits && take_credentials(read_settings({file}), endpoint)) return;
  }
}

Protocol choose_protocol(const ProviderChoice& choice, const Environment& environment, const Environment& all) {
  if (choice.protocol) return *choice.protocol;
  if (base::contains(choice.base_url, "/chat/completions")) return Protocol::openai;
  const std::string preferred = base::lower_case(value_of(environment, "PREFERRED_PROVIDER"));
  if (preferred == "openai" || preferred == "anthropic") {
    return preferred == "openai" ? Protocol::openai : Protocol::anthropic;
  }
  if (!preferred.empty()) {
    throw base::Error("PREFERRED_PROVIDER is '{}'; set it to anthropic, or to openai for any server of that kind",
                      base::headline(preferred));
  }
  const bool has_anthropic =
      !first_of(all, {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"}).empty();
  const bool has_openai = choice.base_url.empty()
                              ? !first_of(environment, {"OPENAI_BASE_URL", "OPENAI_API_BASE"}).empty()
                              : !value_of(environment, "OPENAI_API_KEY").empty();
  return has_openai && !has_anthropic ? Protocol::openai : Protocol::anthropic;
}

Endpoint openai_endpoint(const ProviderChoice& choice, const Environment& environment) {
  const std::string url =
      choice.base_url.empty() ? first_of(environment, {"OPENAI_BASE_URL", "OPENAI_API_BASE"}) : choice.base_url;
  return {.protocol = Protocol::openai,
          .base_url = tidy_url(url.empty() ? kOpenAiUrl : url, Protocol::openai,
                               choice.base_url.empty() ? "OPENAI_BASE_URL" : "--base-url"),
          .key = checked_key(header(environment, "OPENAI_API_KEY"), "OPENAI_API_KEY")};
}

Endpoint anthropic_endpoint(const ProviderChoice& choice, Environment environment, const Environment& all,
                            const std::vector<fs::path>& settings_files) {
  const std::string url = choice.base_url.empty() ? value_of(all, "ANTHROPIC_BASE_URL") : choice.base_url;
  Endpoint endpoint{.base_url = tidy_url(url.empty() ? kAnthropicUrl : url, Protocol::anthropic,
                                         choice.base_url.empty() ? "ANTHROPIC_BASE_URL" : "--base-url")};
  const bool user_gave_url = !choice.base_url.empty() || !value_of(environment, "ANTHROPIC_BASE_URL").empty();

  // To the old proxy, ANTHROPIC_API_KEY was its own key, and the other places held Claude Code's.
  const std::string mode = base::lower_case(value_of(environment, "CC_AUTH_MODE"));
  if (!mode.empty() && mode != "override" && mode != "passthrough") {
    throw base::Error("CC_AUTH_MODE is '{}'; set it to override or passthrough", base::headline(mode));
  }
  if (mode == "override" && !value_of(environment, "ANTHROPIC_API_KEY").empty()) {
    endpoint.use_key(checked_key(environment["ANTHROPIC_API_KEY"], "ANTHROPIC_API_KEY"));
    return endpoint;
  }
  Environment first_choice = environment;
  if (mode == "passthrough") first_choice.erase("ANTHROPIC_API_KEY");
  if (take_credentials(first_choice, endpoint)) return endpoint;
  take_credentials_in_settings(settings_files, user_gave_url, endpoint);
  if (endpoint.key.empty() && endpoint.bearer_token.empty()) take_credentials(environment, endpoint);
  return endpoint;
}

/// The old proxy swapped Claude's names for others by default. Here only its variables do, and never the flag's name.
void choose_model(const ProviderChoice& choice, const Environment& all, Endpoint& endpoint, Provider& provider) {
  endpoint.big_model = value_of(all, "BIG_MODEL");
  endpoint.small_model = value_of(all, "SMALL_MODEL");
  if (!choice.model.empty()) {
    if (endpoint.model_for(choice.model) != choice.model) {
      (base::contains(choice.model, "haiku") ? endpoint.small_model : endpoint.big_model).clear();
    }
    provider.model = choice.model;
  } else if (endpoint.protocol == Protocol::openai) {
    provider.model = endpoint.model_for(first_of(all, {"OPENAI_MODEL", "BIG_MODEL", "ANTHROPIC_MODEL"}));
  } else {
    provider.model = endpoint.model_for(first_of(all, {"ANTHROPIC_MODEL", "BIG_MODEL"}));
  }
}

void choose_from_pool(const ProviderChoice& choice, const Environment& all, Provider& provider) {
  std::set<std::string> served;
  for (const Endpoint& endpoint : choice.pool) {
    if (choice.model.empty() || endpoint.model.empty() || endpoint.model == choice.model) {
      provider.endpoints.push_back(endpoint);
    }
    served.insert(endpoint.model);
  }
  if (provider.endpoints.empty()) {
    throw base::Error("--model {}: no endpoint of the configuration serves it; choose from {}, or give --base-url",
                      choice.model, base::join({served.begin(), served.end()}, ", "));
  }
  provider.model = choice.model;
  for (const Endpoint& endpoint : provider.endpoints) {
    if (provider.model.empty()) provider.model = endpoint.model;
  }
  if (provider.model.empty()) {
    provider.model =
        value_of(all, provider.endpoints.front().protocol == Protocol::openai ? "OPENAI_MODEL" : "ANTHROPIC_MODEL");
  }
}

void collect_secrets(const ProviderChoice& choice, const Environment& all, Provider& provider) {
  std::set<std::string> secrets;
  for (const char* name : {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"})
    secrets.insert(value_of(all, name));
  for (const auto& endpoints : {choice.pool, provider.endpoints}) {
    for (const Endpoint& endpoint : endpoints) {
      for (const std::string& secret : endpoint.secrets()) secrets.insert(secret);
    }
  }
  std::ranges::for_each(secrets, base::hide_from_log);
  provider.secrets.assign(secrets.rbegin(), secrets.rend());  // A key goes before one that is its start.
}

void collect_agent_settings(const Environment& all, Provider& provider) {
  for (const char* name : kAgentSettings) {
    if (const std::string value = value_of(all, name); !value.empty()) provider.agent_settings[name] = value;
  }
  // A conversation may move, so it must fit the smallest.
  const auto set_least = [&](const char* name, int64_t Endpoint::* limit) {
    std::set<int64_t> limits;
    for (const Endpoint& endpoint : provider.endpoints) limits.insert(endpoint.*limit);
    limits.erase(0);
    if (!limits.empty()) provider.agent_settings[name] = std::to_string(*limits.begin());
  };
  set_least("CLAUDE_CODE_MAX_CONTEXT_TOKENS", &Endpoint::context_tokens);
  set_least("CLAUDE_CODE_MAX_OUTPUT_TOKENS", &Endpoint::max_output_tokens);
}

bool needs_no_settings(const ProviderChoice& choice, const Environment& environment) {
  if (choice.protocol == Protocol::openai || (!choice.pool.empty() && choice.base_url.empty())) return true;
  return (!choice.base_url.empty() || !value_of(environment, "ANTHROPIC_BASE_URL").empty()) &&
         (!choice.model.empty() || !value_of(environment, "ANTHROPIC_MODEL").empty()) &&
         !first_of(environment, {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}).empty();
}

}  // namespace

void add_route_from_variables(const Environment& environment, const std::string& url, Route& route) {
  route.fallback_proxy = url.starts_with("https")
                             ? first_of(environment, {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
                             : first_of(environment, {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"});
  route.no_proxy = first_of(environment, {"no_proxy", "NO_PROXY"});
  route.ca_folder = value_of(environment, "SSL_CERT_DIR");
  if (route.ca_file.empty()) {
    route.ca_file =
        first_of(environment, {"NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"});
  }
}

std::vector<fs::path> claude_settings_files(const Environment& environment) {
  std::vector<fs::path> files{fs::absolute(".claude/settings.local.json"), fs::absolute(".claude/settings.json")};
  if (const fs::path folder = header(environment, "CLAUDE_CONFIG_DIR"); !folder.empty()) {
    files.push_back(fs::absolute(folder / "settings.json"));
  } else if (const fs::path home = header(environment, "HOME"); !home.empty()) {
    files.push_back(fs::absolute(home / ".claude" / "settings.json"));
  }
  return files;
}

Provider find_provider(const ProviderChoice& choice, const Environment& environment,
                       const std::vector<fs::path>& settings_files) {
  Environment all = environment;
  std::erase_if(all, [](const auto& variable) { return base::trim(variable.second).empty(); });
  try {
    for (const auto& [name, value] : read_settings(settings_files)) {
      if (name.starts_with("ANTHROPIC_") || name.starts_with("CLAUDE_") || name == "MAX_THINKING_TOKENS") {
        all.emplace(name, value);
      }
    }
  } catch (const base::Error&) {
    if (!needs_no_settings(choice, environment)) throw;
  }

  Provider provider;
  if (!choice.pool.empty() && choice.base_url.empty()) {
    choose_from_pool(choice, all, provider);
  } else {
    const bool is_openai = choose_protocol(choice, environment, all) == Protocol::openai;
    Endpoint endpoint =
        is_openai ? openai_endpoint(choice, environment) : anthropic_endpoint(choice, environment, all, settings_files);
    endpoint.name = endpoint.shown_url();
    // The model in Claude Code's settings is for the endpoint in them.
    choose_model(choice, is_openai ? environment : all, endpoint, provider);
    const bool is_usable = !endpoint.key.empty() || !endpoint.bearer_token.empty() ||
                           endpoint.base_url != (is_openai ? kOpenAiUrl : kAnthropicUrl);
    if (is_usable) provider.endpoints.push_back(std::move(endpoint));
  }
  for (Endpoint& endpoint : provider.endpoints)
    add_route_from_variables(environment, endpoint.base_url, endpoint.route);
  collect_secrets(choice, all, provider);
  collect_agent_settings(all, provider);
  return provider;
}

}  // namespace opsmith::agents
