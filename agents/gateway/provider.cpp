#include "agents/gateway/provider.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

using sandbox::Environment;

constexpr std::string_view kDefaultUrl = "https://api.anthropic.com";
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

std::string tidy_url(std::string url) {
  static const RE2 kEnding("(/+v1(/messages)?)?/*$");
  RE2::Replace(&url, kEnding, "");
  return url;
}

Headers read_credentials(const Environment& variables) {
  Headers credentials;
  if (const std::string key = value_of(variables, "ANTHROPIC_API_KEY"); !key.empty()) credentials["x-api-key"] = key;
  if (const std::string token = value_of(variables, "ANTHROPIC_AUTH_TOKEN"); !token.empty()) {
    credentials["authorization"] = "Bearer " + token;
  }
  for (const auto& [name, value] : credentials) {
    if (value.find_first_of("\r\n") != std::string::npos) {
      throw base::Error("{} has a line break in it; set it to the key alone",
                        name == "x-api-key" ? "ANTHROPIC_API_KEY" : "ANTHROPIC_AUTH_TOKEN");
    }
  }
  return credentials;
}

/// A key in the settings is for the endpoint that its own folder's settings name. If they name none, it is for the
/// endpoint that the user gave, and not for one that another folder's settings would slip in.
Headers credentials_in_settings(const std::vector<fs::path>& files, const std::string& url, bool user_gave_url) {
  for (const fs::path& file : files) {
    const Environment own = read_settings({file});
    std::vector<fs::path> neighbours{file};
    std::copy_if(files.begin(), files.end(), std::back_inserter(neighbours),
                 [&](const fs::path& other) { return other.parent_path() == file.parent_path(); });
    const std::string paired = tidy_url(value_of(read_settings(neighbours), "ANTHROPIC_BASE_URL"));
    const bool fits = paired.empty() ? user_gave_url || url == kDefaultUrl : paired == url;
    if (Headers credentials = read_credentials(own); fits && !credentials.empty()) return credentials;
  }
  return {};
}

}  // namespace

bool Provider::is_configured() const {
  return !credentials.empty() || base_url != kDefaultUrl;
}

Headers Provider::request_headers(Headers headers) const {
  headers.insert(credentials.begin(), credentials.end());
  headers.insert({{"content-type", "application/json"}, {"anthropic-version", "2023-06-01"}});
  return headers;
}

std::string Provider::shown_url() const {
  static const RE2 kUser("//[^/]*@");
  std::string url = base_url;
  RE2::Replace(&url, kUser, "//");
  return url;
}

std::string Provider::without_secrets(std::string text) const {
  constexpr size_t kShortestRealKey = 8;  // Local servers take keys such as "x", which would match everywhere.
  for (const auto& [name, value] : credentials) {
    const std::string_view secret = std::string_view(value).substr(value.starts_with("Bearer ") ? 7 : 0);
    if (secret.size() >= kShortestRealKey) text = base::replace_all(text, secret, "[key]");
  }
  return text;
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

Provider find_provider(const std::string& base_url_flag, const std::string& model_flag, const Environment& environment,
                       const std::vector<fs::path>& settings_files) {
  const bool user_gave_url = !base_url_flag.empty() || !value_of(environment, "ANTHROPIC_BASE_URL").empty();
  Environment settings;
  try {
    settings = read_settings(settings_files);
  } catch (const base::Error&) {
    const bool has_model = !model_flag.empty() || !value_of(environment, "ANTHROPIC_MODEL").empty();
    if (!user_gave_url || !has_model || read_credentials(environment).empty()) throw;  // Otherwise they are not needed.
  }
  const auto lookup = [&](const std::string& name) {
    const std::string value = value_of(environment, name);
    return value.empty() ? value_of(settings, name) : value;
  };

  Provider provider;
  const std::string url = base_url_flag.empty() ? lookup("ANTHROPIC_BASE_URL") : base_url_flag;
  provider.base_url = url.empty() ? std::string(kDefaultUrl) : tidy_url(url);
  if (!RE2::FullMatch(provider.base_url, R"((?i)https?://[^/\s?#]+[^\s?#]*)")) {
    throw base::Error("{} '{}' is not an endpoint's address; write it like https://host/path",
                      base_url_flag.empty() ? "ANTHROPIC_BASE_URL" : "--base-url", provider.shown_url());
  }
  provider.model = model_flag.empty() ? lookup("ANTHROPIC_MODEL") : model_flag;

  provider.credentials = read_credentials(environment);
  if (provider.credentials.empty())
    provider.credentials = credentials_in_settings(settings_files, provider.base_url, user_gave_url);
  for (const char* name : kAgentSettings) {
    if (const std::string value = lookup(name); !value.empty()) provider.agent_settings[name] = value;
  }
  return provider;
}

}  // namespace opsmith::agents
