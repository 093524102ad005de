#include "agents/providers/endpoint.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

std::string without_user(std::string url) {
  static const RE2 kUser("^([^/]*//)?[^/]*@");
  RE2::Replace(&url, kUser, "\\1");
  return url;
}

}  // namespace

double Price::of(const trajectories::Usage& usage) const {
  const auto charge = [](int64_t tokens, double rate) { return static_cast<double>(tokens) * rate / 1e6; };
  return charge(usage.input, input) + charge(usage.output, output) + charge(usage.cache_read, cache_read) +
         charge(usage.cache_write, cache_write);
}

// Hosts that imitate the Messages API differ in which header they read. Anthropic's own refuses a key as a token.
void Endpoint::use_key(const std::string& secret) {
  key = secret;
  if (protocol == Protocol::anthropic && base_url != kAnthropicUrl) bearer_token = secret;
}

std::string Endpoint::model_for(const std::string& asked) const {
  if (!small_model.empty() && base::contains(asked, "haiku")) return small_model;
  if (!big_model.empty() && (base::contains(asked, "sonnet") || base::contains(asked, "opus"))) return big_model;
  return model.empty() ? asked : model;
}

std::string Endpoint::chat_url() const {
  return base_url + (protocol == Protocol::openai ? "/chat/completions" : "/v1/messages");
}

Headers Endpoint::request_headers(Headers headers) const {
  headers.emplace("content-type", "application/json");
  if (protocol == Protocol::openai) {
    if (!key.empty()) headers["authorization"] = "Bearer " + key;
    return headers;
  }
  if (!key.empty()) headers["x-api-key"] = key;
  if (!bearer_token.empty()) headers["authorization"] = "Bearer " + bearer_token;
  headers.emplace("anthropic-version", "2023-06-01");
  return headers;
}

std::string Endpoint::shown_url() const {
  return without_user(base_url);
}

std::vector<std::string> Endpoint::secrets() const {
  static const RE2 kPassword("^(?:[^/]*//)?[^/:]*:([^/]*)@");
  std::vector<std::string> found{key, bearer_token};
  for (const std::string& url : {base_url, route.proxy}) {
    if (std::string password; RE2::PartialMatch(url, kPassword, &password)) found.push_back(password);
  }
  return found;
}

std::string tidy_url(std::string url, Protocol protocol, std::string_view source) {
  static const RE2 kAddress(R"((?i)https?://[^/\s?#]+[^\s?#]*)");
  static const RE2 kEmptyPort("[^/]*//[^/]*:(/.*)?");
  static const RE2 kMessagesRoute("(/+v1(/messages)?)?/*$");
  static const RE2 kChatRoute("(/+chat/completions)?/*$");
  url = base::trim(url);
  if (!RE2::FullMatch(url, kAddress)) {
    throw base::Error("{} '{}' is not an endpoint's address; write it like https://host/path", source,
                      base::headline(without_user(url.substr(0, url.find('?')))));
  }
  if (RE2::FullMatch(url, kEmptyPort)) {
    throw base::Error("{} '{}' has an empty port; put its number after the colon, or drop the colon", source,
                      base::headline(without_user(url)));
  }
  const bool has_route = base::contains(url, "/chat/completions");
  RE2::Replace(&url, protocol == Protocol::openai ? kChatRoute : kMessagesRoute, "");
  const bool has_path = url.find('/', url.find("//") + 2) != std::string::npos;
  return protocol == Protocol::openai && !has_path && !has_route ? url + "/v1" : url;
}

std::string without_secrets(std::string text, const std::vector<std::string>& secrets) {
  constexpr size_t kShortestRealKey = 8;  // Local servers take keys such as "x", which would match everywhere.
  for (const std::string& secret : secrets) {
    if (secret.size() >= kShortestRealKey && base::contains(text, secret))
      text = base::replace_all(text, secret, "[key]");
  }
  return text;
}

std::string checked_key(std::string_view key, std::string_view source) {
  key = base::trim(key);
  if (key.find_first_of("\r\n") != std::string_view::npos) {
    throw base::Error("{} has a line break in it; set it to the key alone", source);
  }
  if (std::any_of(key.begin(), key.end(), [](unsigned char letter) { return letter < ' ' || letter > '~'; })) {
    throw base::Error("{} has a character that no key has; give the key alone", source);
  }
  return std::string(key);
}

std::string read_settings_text(const fs::path& file) {
  const std::string text = base::read_file(file, base::kMiB);
  if (text.find('\0') != std::string::npos) {
    throw base::Error("{} is UTF-16, or not text; save it as UTF-8", file.native());
  }
  return base::replace_all(base::replace_all(base::without_bom(text), "\r\n", "\n"), "\r", "\n");
}

std::vector<std::string> read_key_file(const fs::path& file) {
  static const RE2 kLine(
      R"re((?:(?:export\s+)?[A-Z][A-Z0-9]*_[A-Z0-9_]+\s*=\s*)?["']?([^\s"',;]+)["']?[,;]?(?:\s+#.*)?)re", RE2::Latin1);
  std::vector<std::string> keys;
  int number = 0;
  for (const std::string& raw : base::split(read_settings_text(file), '\n')) {
    const std::string where = fmt::format("{}:{}", file.native(), ++number);
    const std::string line(base::trim(raw));
    if (line.empty() || line.starts_with('#')) continue;
    std::string key;
    if (!RE2::FullMatch(line, kLine, &key)) {
      throw base::Error("{} is not a key; write one key a line, and start a comment with #", where);
    }
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) keys.push_back(checked_key(key, where));
  }
  if (keys.empty()) throw base::Error("{} holds no key; write one key a line", file.native());
  return keys;
}

}  // namespace opsmith::agents
