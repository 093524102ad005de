#include "daemon/cli/campaigns/notify_flags.hpp"

#include "base/error.hpp"

namespace opsmith::daemon {

void declare_notify_flags(Flags& flags) {
  flags.value("--notify-command", "CMD", "A shell command to run when a campaign ends or stalls");
  flags.value("--notify-url", "URL", "A webhook to post that news to, as JSON");
  flags.value("--notify-after", "SECONDS", "How long a stall lasts before it is news (60)");
}

NotifyTarget read_notify_flags(const Flags& flags) {
  NotifyTarget notify_target{flags.text("--notify-command"), flags.text("--notify-url"),
                             flags.number("--notify-after", 60, 0, 10'000'000), sandbox::current_environment(),
                             fs::current_path()};
  if (!notify_target.url.empty() && !notify_target.url.starts_with("http://") &&
      !notify_target.url.starts_with("https://"))
    throw base::Error("--notify-url is not a web address; it must start with http:// or https://");
  return notify_target;
}

}  // namespace opsmith::daemon
