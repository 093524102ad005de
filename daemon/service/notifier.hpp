#pragma once

#include <functional>
#include <future>
#include <list>

#include "base/json.hpp"
#include "sandbox/jail/process.hpp"

namespace opsmith::daemon {

/// Who is told when a campaign ends or stalls.
struct NotifyTarget {
  std::string command;
  std::string url;
  int64_t after_seconds = 60;  ///< A shorter stall is no news.
  sandbox::Environment environment;
  fs::path directory = "/";
};

/// Without its environment and directory.
void to_json(Json& json, const NotifyTarget& target);
void from_json(const Json& json, NotifyTarget& target);

/// Notifies targets, in the background. Dropping it waits until they have been told, or given up on.
class Notifier {
 public:
  /// `on_error` may be called on any thread.
  explicit Notifier(std::function<void(const std::string&)> on_error) : on_error_(std::move(on_error)) {}

  void notify(const NotifyTarget& notify_target, const Json& event);

 private:
  std::function<void(const std::string&)> on_error_;
  std::list<std::future<void>> under_way_;
};

}  // namespace opsmith::daemon
