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
void notify_command(const NotifyTarget& notify_target, const Json& event) {
  sandbox::Command command{
      {"/bin/sh", "-c", R"(printf '%s\n' "$OPSMITH_EVENT_JSON" | /bin/sh -c "$0")", notify_target.command},
      notify_target.environment,
      notify_target.directory};
  command.environment["OPSMITH_EVENT"] = base::text_member(event, "event");
  command.environment["OPSMITH_EVENT_TEXT"] = base::text_member(event, "text");
  command.environment["OPSMITH_EVENT_JSON"] = base::dump(event);
  const sandbox::Outcome outcome = sandbox::run_process(command, {.time_limit = kTimeToNotify});
  if (!outcome.succeeded()) throw base::Error("it {}: {}", outcome.describe_end(), base::headline(outcome.output));
}

void post_once(const NotifyTarget& notify_target, const std::string& body) {
  agents::Post post{.url = notify_target.url, .headers = {{"content-type", "application/json"}}, .body = body};
  agents::add_route_from_variables(notify_target.environment, post.url, post.route);
  const int status = agents::post_and_wait(post, kTimeToNotify).status;
  if (status >= 300) throw base::Error("it answered {}", status);
}

void notify_webhook(const NotifyTarget& notify_target, const Json& event) {
  for (int tries = 1;; ++tries) {
    try {
      return post_once(notify_target, base::dump(event));
    } catch (const base::Error& failure) {
      // The address of a webhook is its secret.
      if (tries == kTriesOfAWebhook)
        throw base::Error("{}", base::replace_all(failure.what(), notify_target.url, "it"));
      base::sleep_for(std::chrono::seconds(tries), {});
    }
  }
}

}  // namespace

Json NotifyTarget::to_json() const {
  return {{"command", command}, {"url", url}, {"after_seconds", after_seconds}};
}

NotifyTarget NotifyTarget::from_json(const Json& json) {
  return {base::text_member(json, "command"), base::text_member(json, "url"),
          base::integer_member(json, "after_seconds")};
}

void Notifier::tell(const NotifyTarget& notify_target, const Json& event) {
  std::erase_if(under_way_, [](const std::future<void>& each) {
    return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  const auto start = [&](const char* flag, void (*notify)(const NotifyTarget&, const Json&)) {
    under_way_.push_back(std::async(std::launch::async, [this, flag, notify, notify_target, event] {
      try {
        notify(notify_target, event);
      } catch (const std::exception& failure) {
        on_error_(fmt::format("warning: {} failed: {}", flag, failure.what()));
      }
    }));
  };
  if (!notify_target.command.empty()) start("--notify-command", notify_command);
  if (!notify_target.url.empty()) start("--notify-url", notify_webhook);
}

}  // namespace opsmith::daemon
