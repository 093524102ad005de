#include "daemon/cli/campaigns/follower.hpp"

#include <sys/stat.h>

#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/service/campaign_process.hpp"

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
  daemon_.listen([this](const Json& message) { loop_.post([this, message] { handle(message); }); });
}

void Follower::handle(const Json& message) {
  const std::string what = base::text_member(message, "do");
  if (what == "line") {
    const std::string line = base::text_member(message, "text");
    line.starts_with(kErrorPrefix) ? console_.print_error(line) : console_.print(line);
  } else if (what == "ended") {
    exit_code_ = message.at("exit_code");
  } else if (what == "lost") {
    console_.stop_progress();
    print_error("the daemon has gone away, and the campaign with it. The same command resumes it");
    exit_code_ = kExitUndecided;
  }
  if (exit_code_ || (what == "accepted" && stops_at_acceptance_)) loop_.stop();
}

std::optional<int> Follower::await_acceptance() {
  stops_at_acceptance_ = true;
  loop_.run();
  return exit_code_;
}

int Follower::await_end(int campaign, bool is_ours) {
  loop_.on_interrupt([&](int signal) {
    if (is_ours)
      return daemon_.tell({{"do", "order"}, {"order", "interrupt"}, {"campaign", campaign}, {"signal", signal}});
    handle({{"do", "ended"}, {"exit_code", exit_code_for_signal(signal)}});
  });
  console_.start_progress([this] { return daemon_.ask({{"do", "status"}}); }, campaign);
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
  const Json answer = daemon.ask({{"do", "submit"},
                                  {"identity", identity_of(run.plan)},
                                  {"output", run.plan.output.native()},
                                  {"repeats", run.plan.repeat != Plan::Repeat::nothing},
                                  {"names_devices", run.names_devices},
                                  {"invocation", invocation.to_json()}});
  const int id = answer.at("campaign");
  const bool was_running = answer.at("was_running");
  if (was_running) {
    Console().print(fmt::format("That is campaign {}, which is running already, with the flags that it was given.{}",
                                id, run.detach ? "" : " Ctrl-C leaves it running."));
  }
  if (!run.detach) return follower.await_end(id, !was_running);
  if (const std::optional<int> exit_code = follower.await_acceptance()) return *exit_code;
  Console().print(fmt::format("Campaign {0} runs in the daemon. See opsmith status {0}, and {1}", id,
                              base::text_member(answer, "log")));
  return kExitDone;
}

}  // namespace opsmith::daemon
