#include "sandbox/jail/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/env.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <csignal>
#include <cstring>

#include "base/error.hpp"

namespace opsmith::sandbox {
namespace {

namespace bp = boost::process;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr size_t kKeptAtEachEnd = 128 * base::kKiB;
constexpr auto kTimeToCleanUp = 20s;

/// Keeps the start and the end of a stream of any length.
class ClippedOutput {
 public:
  void append(std::string_view text) {
    const size_t into_head = std::min(text.size(), kKeptAtEachEnd - head_.size());
    head_.append(text.substr(0, into_head));
    tail_.append(text.substr(into_head));
    if (tail_.size() > 2 * kKeptAtEachEnd) {
      left_out_ += tail_.size() - kKeptAtEachEnd;
      tail_.erase(0, tail_.size() - kKeptAtEachEnd);
    }
  }

  std::string text() const {
    return left_out_ == 0 ? head_ + tail_ : fmt::format("{}\n[... {} bytes left out ...]\n{}", head_, left_out_, tail_);
  }

 private:
  std::string head_;
  std::string tail_;
  size_t left_out_ = 0;
};

// Libraries open descriptors without O_CLOEXEC. Marking them, rather than closing, spares Boost's error pipe.
void close_other_descriptors_on_exec() {
#ifdef SYS_close_range
  constexpr unsigned kCloseOnExec = 4;
  if (::syscall(SYS_close_range, 3U, ~0U, kCloseOnExec) == 0) return;
#endif
  const long limit = std::min(::sysconf(_SC_OPEN_MAX), 65536L);
  for (int fd = 3; fd < limit; ++fd) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
}

pid_t spawn(const Command& command, int input, int output) {
  const std::string& program = command.arguments.at(0);
  if (::access(program.c_str(), X_OK) != 0) base::throw_errno("run", program);

  bp::environment environment;
  for (const auto& [name, value] : command.environment) environment[name] = value;

  const pid_t parent = ::getpid();
  // Runs between fork and exec, so it may only make system calls.
  const auto prepare_child = [&](auto& /*executor*/) {
    ::setsid();
    for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
    if (command.signal_at_our_death != 0) {
      ::prctl(PR_SET_PDEATHSIG, command.signal_at_our_death, 0, 0, 0);
      if (::getppid() != parent) ::_exit(126);
    }
    if (::dup2(input, 0) < 0 || ::dup2(output, 1) < 0 || ::dup2(output, 2) < 0) ::_exit(126);
    if (::chdir(command.directory.c_str()) != 0) ::_exit(126);
    close_other_descriptors_on_exec();
    if (command.descriptor >= 0) ::fcntl(command.descriptor, F_SETFD, 0);
  };
  std::error_code failure;
  bp::child child(bp::exe = program,
                  bp::args = std::vector<std::string>(command.arguments.begin() + 1, command.arguments.end()),
                  environment, bp::extend::on_exec_setup = prepare_child, failure);
  if (failure) throw base::Error("cannot run {}: {}", program, failure.message());
  child.detach();  // Boost's timed waits are unreliable, so the waiting is ours.
  return child.id();
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos) environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

bool Outcome::was_killed() const {
  return end == End::evicted || (end == End::signalled && (code == SIGKILL || code == SIGTERM));
}

std::string Outcome::describe_end() const {
  switch (end) {
    case End::exited:
      return fmt::format("exited with status {}", code);
    case End::signalled:
      return fmt::format("was killed by signal {} ({})", code, ::strsignal(code));
    case End::timed_out:
      return "ran out of time";
    case End::stopped:
      return "was stopped";
    case End::out_of_memory:
      return "went over its memory limit";
    case End::too_many_processes:
      return "started too many processes";
    case End::out_of_disk:
      return fmt::format("went over its disk limit of {} MiB", code);
    case End::evicted:
      return "was killed from outside, as for want of memory";
  }
  return {};
}

Outcome run_process(const Command& command, const Supervision& supervision, int control_socket, int our_end) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) base::throw_errno("make", "a pipe");
  base::Fd reader(ends[0]);
  base::Fd writer(ends[1]);
  ::fcntl(reader.get(), F_SETFL, O_NONBLOCK);
  const base::Fd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const base::Fd wake(::eventfd(0, EFD_CLOEXEC));
  const std::stop_callback wake_on_stop(supervision.stop, [&] { ::eventfd_write(wake.get(), 1); });

  const pid_t pid = spawn(command, control_socket >= 0 ? control_socket : nothing.get(), writer.get());
  writer.close();
  if (supervision.on_start) supervision.on_start(pid);

  ClippedOutput output;
  const auto read_some = [&] {
    std::array<char, 64 * base::kKiB> buffer;
    const ssize_t count = reader ? ::read(reader.get(), buffer.data(), buffer.size()) : -1;
    if (count == 0) reader.close();
    if (count <= 0) return false;
    const std::string_view text(buffer.data(), static_cast<size_t>(count));
    output.append(text);
    if (supervision.on_output) supervision.on_output(text);
    return true;
  };

  const auto deadline = supervision.time_limit ? Clock::now() + *supervision.time_limit : Clock::time_point::max();
  auto kill_at = Clock::time_point::max();
  std::optional<Outcome::End> cut_short;
  int status = 0;
  // Old kernels have no pidfd. The end of output nearly always means the exit, and polling covers the rest.
  pid_t ended = 0;
  for (int pause_ms = 1; (ended = ::waitpid(pid, &status, WNOHANG)) == 0;) {
    if (supervision.on_tick) supervision.on_tick(pid);
    if (!cut_short && (supervision.stop.stop_requested() || Clock::now() >= deadline)) {
      cut_short = supervision.stop.stop_requested() ? Outcome::End::stopped : Outcome::End::timed_out;
      const bool asked = our_end >= 0 && ::shutdown(our_end, SHUT_WR) == 0;
      kill_at = Clock::now() + (asked ? kTimeToCleanUp : 0s);
    }
    if (Clock::now() >= kill_at) ::kill(-pid, SIGKILL);
    std::array<pollfd, 2> watched{{{reader.get(), POLLIN, 0}, {cut_short ? -1 : wake.get(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), reader ? 100 : pause_ms);
    if (!reader) pause_ms = std::min(pause_ms * 2, 100);
    read_some();
  }
  if (ended < 0) base::throw_errno("wait for", command.arguments[0]);
  // A background child may go on writing for ever; a pipe holds at most 1 MiB.
  for (int chunks = 0; chunks < 16 && read_some();) ++chunks;

  if (cut_short) return {*cut_short, 0, output.text()};
  if (WIFSIGNALED(status)) return {Outcome::End::signalled, WTERMSIG(status), output.text()};
  return {Outcome::End::exited, WEXITSTATUS(status), output.text()};
}

}  // namespace opsmith::sandbox
