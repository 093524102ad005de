#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "agents/gateway/http.hpp"
#include "base/files.hpp"

namespace opsmith::agents {

/// One request, whose head has arrived, and its response. Each call throws if the client has gone.
class HttpCall {
 public:
  static constexpr size_t kMaxBodyBytes = 32 * base::kMiB;

  virtual ~HttpCall() = default;

  std::string method;
  std::string target;
  Headers headers;

  /// Separate, so that an unknown client's body is never read. Answers 413 and throws if it is too large.
  virtual std::string read_body() = 0;

  /// Unlike the rest, this may be called from any thread.
  virtual bool client_has_gone() const = 0;

  virtual void respond(int status, const Headers& headers, std::string_view body) = 0;

  /// A stream that is not ended is cut, so that the client can tell.
  virtual void begin_stream(const Headers& headers) = 0;
  virtual void stream(std::string_view bytes) = 0;
  virtual void end_stream() = 0;
};

/// HTTP/1.1 with a thread for each connection: a handler may block for as long as a model thinks or a judge works.
class HttpServer {
 public:
  explicit HttpServer(std::function<void(HttpCall&)> handler);
  /// Cuts every connection and waits for the handlers.
  ~HttpServer();

  void listen_on_socket(const fs::path& path);
  /// Throws if the port is taken.
  void listen_on_loopback(uint16_t port);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace opsmith::agents
