#include "daemon/cluster/slurm_job.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "sandbox/jail/descriptors.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::chrono::seconds kTimeToLeave(5);
constexpr std::chrono::seconds kTimeForSrunToEnd(2);
constexpr std::chrono::seconds kTimeForScancel(30);
constexpr std::chrono::seconds kPauseBetweenCancels(10);

sandbox::Command srun_command(const Cluster& cluster, const std::string& name,
                              const std::set<std::string>& excluded_nodes) {
  // The shell makes the socket, which is srun's input, its output too.
  std::vector<std::string> words{"/bin/sh", "-c", R"(exec "$@" >&0)", "sh", cluster.srun, "--export=ALL"};
  std::vector<std::string> excluded(excluded_nodes.begin(), excluded_nodes.end());
  for (const std::string& option : cluster.options) {
    constexpr std::string_view kExclude = "--exclude=";
    option.starts_with(kExclude) ? excluded.push_back(option.substr(kExclude.size())) : words.push_back(option);
  }
  words.emplace_back("--chdir=/");  // The one to spare, should the last option lack its value.
  if (!excluded.empty()) words.push_back("--exclude=" + base::join(excluded, ","));
  words.insert(words.end(), {"--job-name=" + name, "--nodes=1", "--ntasks=1", cluster.program, "worker",
                             "--backend=" + cluster.backend, fmt::format("--patience={}", cluster.patience.count())});
  // On SIGTERM, srun gives up its job, be it running or queued.
  return {.arguments = std::move(words), .environment = cluster.environment, .signal_at_our_death = SIGTERM};
}

std::string why_srun_ended(const sandbox::Outcome& outcome) {
  std::vector<std::string> lines = base::split(base::trim(outcome.output), '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.empty() || base::contains(line, "waiting for resources") ||
           base::contains(line, "has been allocated") || base::contains(line, "Job step aborted: Waiting");
  });
  if (lines.size() > 3) lines.erase(lines.begin(), lines.end() - 3);
  return lines.empty() ? "srun " + outcome.describe_end() : base::headline(base::join(lines, "; "), 600);
}

}  // namespace

SlurmJob::SlurmJob(EventLoop& loop, const Cluster& cluster, const std::set<std::string>& excluded_nodes, Events events)
    : loop_(loop), cluster_(cluster), events_(std::move(events)), name_("opsmith-" + base::random_hex(6)) {
  auto [ours, theirs] = sandbox::make_socket_pair();
  const auto on_line = [this](const std::string& line) {
    std::optional<Message> message;
    try {
      message = messages::decode(line).message;
    } catch (const base::Error&) {
      return;  // A site's prologue may print, too.
    }
    events_.on_message(*message);
  };
  channel_.emplace(loop, std::move(ours), on_line, [] {});
  running_ = std::jthread([this, srun = srun_command(cluster, name_, excluded_nodes),
                           line = std::move(theirs)](const std::stop_token& stop) { run_srun(srun, line, stop); });
}

SlurmJob::~SlurmJob() {
  end(false);
}

void SlurmJob::run_srun(const sandbox::Command& srun, const base::Fd& line, const std::stop_token& stop) {
  std::string why;
  try {
    const sandbox::Outcome outcome =
        sandbox::run_process(srun, {.stop = stop, .on_start = [this](int pid) { pid_ = pid; }}, line.get());
    why = why_srun_ended(outcome);
  } catch (const std::exception& failure) {
    why = failure.what();
  }
  pid_ = 0;
  srun_has_ended_.set_value();
  loop_.post([on_exit = events_.on_exit, why] { on_exit(why); });
}

void SlurmJob::end(bool is_leaving) {
  if (ending_.joinable()) return;
  ending_ = std::jthread([this, is_leaving](const std::stop_token& dropped) {
    const std::future<void> end_of_srun = srun_has_ended_.get_future();
    if (is_leaving) end_of_srun.wait_for(kTimeToLeave);
    if (const int pid = pid_; pid > 0) ::kill(pid, SIGTERM);
    end_of_srun.wait_for(kTimeForSrunToEnd);
    running_.request_stop();
    end_of_srun.wait();
    // However srun ended: while the controller is down, it cannot give the job up.
    while (!cancel()) {
      if (base::sleep_for(kPauseBetweenCancels, dropped)) continue;
      fmt::print(stderr, "opsmith: warning: Slurm does not answer, and may keep a job; run scancel --name={}\n", name_);
      break;
    }
    loop_.post(events_.on_gone);
  });
}

// By name, since srun may have ended before it learnt the job's number.
bool SlurmJob::cancel() const try {
  return sandbox::run_process({{cluster_.scancel, "--name=" + name_}, cluster_.environment},
                              {.time_limit = kTimeForScancel})
      .succeeded();
} catch (const base::Error&) {
  return false;
}

}  // namespace opsmith::daemon
