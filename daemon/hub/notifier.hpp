#pragma once

#include <functional>
#include <future>
#include <list>

#include "base/json.hpp"
#include "sandbox/jail/process.hpp"

namespace opsmith::daemon {

/// Who is told when a campaign ends or stalls.
struct Audience {
  std::string command;
  std::string url;
  int64_t after_seconds = 60;  ///< A shorter stall is no news.
  sandbox::Environment environment;
  fs::path directory = "/";

  Json to_json() const;
  static Audience from_json(const Json& json);
};

/// Tells audiences, in the background. Dropping it waits until they have been told, or given up on.
class Notifier {
 public:
  /// `complain` may be called on any thread.
  explicit Notifier(std::function<void(const std::string&)> complain) : complain_(std::move(complain)) {}

  void tell(const Audience& audience, const Json& event);

 private:
  std::function<void(const std::string&)> complain_;
  std::list<std::future<void>> under_way_;
};

}  // namespace opsmith::daemon
