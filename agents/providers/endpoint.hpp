#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "agents/gateway/http.hpp"
#include "agents/providers/sampling.hpp"
#include "base/files.hpp"
#include "trajectories/wire/protocol.hpp"
#include "trajectories/wire/usage.hpp"

namespace opsmith::agents {

using trajectories::Protocol;

/// For a million tokens, in the user's currency.
struct Price {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;

  double of(const trajectories::Usage& usage) const;
};

/// One address with one key: the unit that has a rate limit, a quota and a prompt cache.
struct Endpoint {
  std::string name;
  Protocol protocol = Protocol::anthropic;
  std::string base_url;  ///< As `tidy_url` leaves it.
  Route route;

  /// Never shown, stored or given to a jail.
  std::string key;
  std::string bearer_token;  ///< For the Messages API, which takes either.
  fs::path key_file;         ///< Where a refused key's replacement may turn up.

  /// Each replaces the names that agents ask for, unless empty: any name; Sonnet and Opus; Haiku.
  std::string model;
  std::string big_model;
  std::string small_model;

  int concurrency = 0;  ///< 0 is no limit but the one that is learnt.
  int64_t context_tokens = 0;
  int64_t max_output_tokens = 0;
  std::chrono::seconds longest_silence{900};  ///< Some providers queue a request for ten minutes.
  std::optional<Price> price;
  std::string extra_body;  ///< A JSON object to merge into each request, or empty.
  Sampling sampling;       ///< Prevails over that, and over the agent.
  bool asks_for_token_ids = false;

  /// Puts the key where this endpoint will look for it.
  void use_key(const std::string& secret);
  std::string model_for(const std::string& asked) const;
  std::string chat_url() const;
  /// `headers`, with the credentials and what every request needs.
  Headers request_headers(Headers headers = {}) const;
  std::string shown_url() const;
  /// The keys, and any password in the address or the proxy's.
  std::vector<std::string> secrets() const;
};

inline constexpr const char* kAnthropicUrl = "https://api.anthropic.com";
inline constexpr const char* kOpenAiUrl = "https://api.openai.com/v1";

/// Takes an address with or without its route, and its `/v1`. Throws an Error that names `source` if it is none.
std::string tidy_url(std::string url, Protocol protocol, std::string_view source);
std::string without_secrets(std::string text, const std::vector<std::string>& secrets);

/// Throws an Error that names `source`, and never the key, if it could not stand in a header.
std::string checked_key(std::string_view key, std::string_view source);
/// One key a line, once each. Throws if there is none.
std::vector<std::string> read_key_file(const fs::path& file);
/// A small text file in UTF-8, whatever its line ends and byte order mark. Throws on another encoding.
std::string read_settings_text(const fs::path& file);

}  // namespace opsmith::agents
