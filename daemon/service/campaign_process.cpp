#include "daemon/service/campaign_process.hpp"

#include <csignal>

#include "base/error.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {

CampaignProcess::CampaignProcess(const fs::path& program, const Invocation& invocation, base::Fd connection,
                                 std::function<void(const sandbox::Outcome&)> on_exit) {
  sandbox::Command command{
      {"/bin/sh", "-c", fmt::format(R"(umask {:o} && exec "$0" run "$@")", invocation.umask), program},
      invocation.environment,
      invocation.directory,
      connection.get()};
  command.arguments.insert(command.arguments.end(), invocation.arguments.begin(), invocation.arguments.end());
  command.environment[kCoordinatorVariable] = std::to_string(connection.get());

  watching_ = std::jthread([this, command, connection = std::move(connection),
                            on_exit = std::move(on_exit)](const std::stop_token& stop) mutable {
    const auto on_start = [&](int pid) {
      connection.close();
      pid_ = pid;
      pid_.notify_all();
    };
    sandbox::Outcome outcome{.code = kExitBadInput};
    try {
      if (!fs::is_directory(command.directory))
        throw base::Error("its working directory, {}, is gone", command.directory.native());
      outcome = sandbox::run_process(command, {.stop = stop, .on_start = on_start});
    } catch (const std::exception& failure) {
      connection.close();
      outcome.output = failure.what();
    }
    pid_ = -1;
    pid_.notify_all();
    on_exit(outcome);
  });
}

void CampaignProcess::signal(int number) const {
  pid_.wait(0);
  if (const int pid = pid_; pid > 0) ::kill(pid, number);
}

}  // namespace opsmith::daemon
