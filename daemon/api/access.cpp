#include "daemon/api/access.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "daemon/campaign/id_list.hpp"

namespace opsmith::daemon {
namespace {

bool names_loopback(const std::string& name) {
  return name == "127.0.0.1" || name == "localhost" || name == "::1" || name == "[::1]";
}

std::string token_from_environment() {
  constexpr size_t kShortestToken = 16;
  std::string token = base::environment_variable("OPSMITH_HTTP_TOKEN");
  if (token.empty()) return base::random_hex(16);
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  if (token.size() < kShortestToken || !std::ranges::all_of(token, is_plain))
    throw base::Error("OPSMITH_HTTP_TOKEN must have at least {} letters, digits, - or _, and nothing else",
                      kShortestToken);
  return token;
}

}  // namespace

HttpAccess HttpAccess::parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  HttpAccess access{.port = static_cast<uint16_t>(parse_number(text.substr(colon + 1), "--http", 0, 65535)),
                    .token = token_from_environment()};
  if (colon != std::string::npos && colon > 0) access.address = text.substr(0, colon);
  std::erase_if(access.address, [](char letter) { return letter == '[' || letter == ']'; });
  return access;
}

bool HttpAccess::is_loopback() const {
  return names_loopback(address);
}

std::optional<HttpAccess::Refusal> HttpAccess::refuse(const Request& request) const {
  // Another site can point a name of its own at 127.0.0.1. Any port will do, for the sake of ssh tunnels.
  const std::string name =
      base::lower_case(request.host.substr(0, request.host.find(':', request.host.rfind(']') + 1)));
  if (is_loopback() && !names_loopback(name)) return Refusal{403, "the Host header names another machine"};
  if (!request.origin.empty() && request.origin != "http://" + request.host &&
      request.origin != "https://" + request.host)
    return Refusal{403, "the request comes from another site"};
  // By digest, so that the time taken tells nothing of the token.
  if ((request.is_for_summary && is_loopback()) || base::digest({request.token}) == base::digest({token}))
    return std::nullopt;
  return Refusal{401, "this needs the token; open the address that follows \"Status page:\""};
}

std::string HttpAccess::url() const {
  std::array<char, 256> own_name{};
  ::gethostname(own_name.data(), own_name.size() - 1);
  const std::string host = address == "0.0.0.0" || address == "::" ? own_name.data() : address;
  return fmt::format("http://{}:{}/?token={}", base::contains(host, ":") ? "[" + host + "]" : host, port, token);
}

}  // namespace opsmith::daemon
