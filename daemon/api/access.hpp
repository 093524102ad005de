#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace opsmith::daemon {

/// Where a status server listens, and whom it answers.
struct HttpAccess {
  struct Request {
    std::string host;
    std::string origin;
    std::string token;
    bool is_for_summary = false;  ///< Whether it asks for no source, conversation or command.
  };

  struct Refusal {
    int status;
    const char* reason;
  };

  std::string address = "127.0.0.1";
  uint16_t port = 0;
  std::string token;

  /// Reads `--http`: "8080", "0.0.0.0:8080" or "[::1]:8080". The token is OPSMITH_HTTP_TOKEN, or a new one.
  static HttpAccess parse(const std::string& text);

  bool is_loopback() const;
  std::optional<Refusal> refuse(const Request& request) const;
  std::string url() const;
};

}  // namespace opsmith::daemon
