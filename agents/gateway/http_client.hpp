#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "agents/gateway/http.hpp"

namespace opsmith::agents {

struct Post {
  std::string url;
  std::string unix_socket;  ///< Connect here instead, if not empty.
  Route route;
  Headers headers;
  std::string_view body;
  std::stop_token stop;
  /// Called once, before any data.
  std::function<void(int status, const Headers&)> on_head;
  std::function<void(std::string_view)> on_data;
  /// Called at least once a second, so that it can end the transfer by throwing.
  std::function<void()> on_tick;
};

struct ShortAnswer {
  int status = 0;
  Headers headers;
  std::string body;
};

/// Posts without the callbacks. Throws an Error also if the answer takes longer, or is over 1 MiB.
ShortAnswer post_and_wait(Post post, std::chrono::seconds timeout);

/// Keeps its connection between calls. For one thread at a time.
class HttpClient {
 public:
  HttpClient();

  /// Throws an Error if the transfer fails, Stopped if asked to stop, and whatever a callback throws.
  void post(const Post& post);

 private:
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace opsmith::agents
