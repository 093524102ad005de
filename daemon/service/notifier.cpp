#include "daemon/service/notifier.hpp"

#include "agents/gateway/http_client.hpp"
#include "agents/providers/provider.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::chrono::seconds kTimeToNotify(20);
constexpr int kTriesOfAWebhook = 3;

// The event reaches the shell only as variables' values, never as code.
void notify_command(const NotifyTarget& target, const Json& event) {
  sandbox::Command command{
      {"/bin/sh", "-c", R"(printf '%s\n' "$OPSMITH_EVENT_JSON" | /bin/sh -c "$0")", target.command},
      target.environment,
      target.directory};
  command.environment["OPSMITH_EVENT"] = base::text_member(event, "event");
  command.environment["OPSMITH_EVENT_TEXT"] = base::text_member(event, "text");
  command.environment["OPSMITH_EVENT_JSON"] = base::dump(event);
  const sandbox::Outcome outcome = sandbox::run_process(command, {.time_limit = kTimeToNotify});
  if (!outcome.succeeded()) throw base::Error("it {}: {}", outcome.describe_end(), base::headline(outcome.output));
}

void post_once(const NotifyTarget& target, const std::string& body) {
  agents::Post post{.url = target.url, .headers = {{"content-type", "application/json"}}, .body = body};
  agents::add_route_from_variables(target.environment, post.url, post.route);
  const int status = agents::post_and_wait(post, kTimeToNotify).status;
  if (status >= 300) throw base::Error("it answered {}", status);
}

void notify_webhook(const NotifyTarget& target, const Json& event) {
  for (int tries = 1;; ++tries) {
    try {
      return post_once(target, base::dump(event));
    } catch (const base::Error& failure) {
      // The address of a webhook is its secret.
      if (tries == kTriesOfAWebhook) throw base::Error("{}", base::replace_all(failure.what(), target.url, "it"));
      base::sleep_for(std::chrono::seconds(tries), {});
    }
  }
}

}  // namespace

void to_json(Json& json, const NotifyTarget& target) {
  json = {{"command", target.command}, {"url", target.url}, {"after_seconds", target.after_seconds}};
}

void from_json(const Json& json, NotifyTarget& target) {
  target = {json.at("command"), json.at("url"), json.at("after_seconds")};
}

void Notifier::notify(const NotifyTarget& target, const Json& event) {
  std::erase_if(under_way_, [](const std::future<void>& each) {
    return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  const auto start = [&](const char* flag, void (*send)(const NotifyTarget&, const Json&)) {
    under_way_.push_back(std::async(std::launch::async, [this, flag, send, target, event] {
      try {
        send(target, event);
      } catch (const std::exception& failure) {
        on_error_(fmt::format("{} failed: {}", flag, failure.what()));
      }
    }));
  };
  if (!target.command.empty()) start("--notify-command", notify_command);
  if (!target.url.empty()) start("--notify-url", notify_webhook);
}

}  // namespace opsmith::daemon
