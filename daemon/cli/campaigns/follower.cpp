#include "daemon/cli/campaigns/follower.hpp"

#include <sys/stat.h>

#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {
namespace {

std::string identity_of(const Plan& plan) {
  std::string operators;
  for (const PlannedOperator& op : plan.operators) operators += op.file.native() + '\n';
  return base::digest({plan.output.native(), plan.origin.describe(), operators});
}

Invocation invocation_of(Arguments arguments) {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return {
      {arguments.begin(), arguments.end()}, fs::current_path(), sandbox::current_environment(), static_cast<int>(mask)};
}

}  // namespace

Follower::Follower(CoordinatorClient& daemon) : daemon_(daemon) {
  daemon_.listen([this](const Message& message) { loop_.post([this, message] { handle(message); }); });
}

void Follower::handle(const Message& message) {
  if (const auto* line = message.as<messages::OutputLine>()) {
    console_.print(line->text, line->kind);
  } else if (const auto* ended = message.as<messages::CampaignEnded>()) {
    exit_code_ = ended->exit_code;
  } else if (message.is<messages::Disconnected>()) {
    console_.stop_progress();
    print_error("the daemon has gone away, and the campaign with it. The same command resumes it");
    exit_code_ = kExitUndecided;
  }
  if (exit_code_ || (message.is<messages::CampaignAccepted>() && stops_at_acceptance_)) loop_.stop();
}

std::optional<int> Follower::await_acceptance() {
  stops_at_acceptance_ = true;
  loop_.run();
  return exit_code_;
}

int Follower::await_end(int campaign, bool is_ours) {
  loop_.on_interrupt([&](int signal) {
    is_ours ? daemon_.send(messages::Interrupt{campaign, signal})
            : handle(messages::CampaignEnded{exit_code_for_signal(signal)});
  });
  console_.start_progress(daemon_, campaign);
  loop_.run();
  console_.stop_progress();
  return *exit_code_;
}

int submit_campaign(CoordinatorClient& daemon, const RunFlags& run, Arguments arguments) {
  const Invocation invocation = invocation_of(arguments);
  const Json paths = Json::array({invocation.arguments, invocation.directory.native(), run.plan.output.native()});
  if (base::parse_json(base::dump(paths), "the command line") != paths)
    throw base::Error("the daemon takes only UTF-8, and a flag or the working directory has something else; rename it");
  Follower follower(daemon);
  const auto [id, was_running, log] = daemon.ask(messages::Submit{
      identity_of(run.plan), run.plan.output, run.plan.repeat != Plan::Repeat::nothing, run.names_devices, invocation});
  if (was_running) {
    Console().print(fmt::format("That is campaign {}, which is running already, with the flags that it was given.{}",
                                id, run.detach ? "" : " Ctrl-C leaves it running."));
  }
  if (!run.detach) return follower.await_end(id, !was_running);
  if (const std::optional<int> exit_code = follower.await_acceptance()) return *exit_code;
  Console().print(fmt::format("Campaign {0} runs in the daemon. See opsmith status {0}, and {1}", id, log));
  return kExitDone;
}

}  // namespace opsmith::daemon
