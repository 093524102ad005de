#include "sandbox/execution/python_worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "base/json.hpp"
#include "sandbox/jail/descriptors.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMaxAnswerBytes = 16 * base::kMiB;
/// Each request has a deadline, and a spare may wait for its first all night.
constexpr std::chrono::hours kNoTimeLimit(24 * 365);

}  // namespace

PythonWorker::PythonWorker(Backend& backend, int device, const std::string& module, const fs::path& scratch,
                           std::vector<fs::path> readable, const Environment& logging)
    : home_(scratch, "worker-"), logs_more_(!logging.empty()) {
  std::tie(ours_, theirs_) = make_socket_pair();
  const Access access{
      .readable = std::move(readable), .writable = {home_.path()}, .channel = theirs_.get(), .logging = logging};
  jail_ = std::jthread([this, &backend, device, module, access](const std::stop_token& stop) {
    try {
      outcome_ = backend.run_worker(device, module, {home_.path()}, access, kNoTimeLimit, stop);
    } catch (const StoppedRun& stopped) {
      outcome_ = stopped.outcome;
    } catch (const base::Stopped&) {
      outcome_.end = Outcome::End::stopped;
    } catch (...) {
      failure_ = std::current_exception();
    }
    gone_ = true;
    ::shutdown(theirs_.get(), SHUT_RDWR);
  });
}

PythonWorker::~PythonWorker() = default;

std::optional<Json> PythonWorker::ask(const Json& request, const fs::path& file, Clock::time_point deadline,
                                      const std::stop_token& stop) {
  const base::Fd opened(file.empty() ? -1 : ::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.empty() && !opened) base::throw_errno("read", file.native());
  if (!send_with_descriptor(ours_.get(), base::dump(request) + '\n', opened.get()) && !gone_) return std::nullopt;
  const std::optional<std::string> line = read_line(deadline, stop);
  try {
    return line ? std::optional(base::parse_json(*line, "a worker's answer")) : std::nullopt;
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> PythonWorker::read_line(Clock::time_point deadline, const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { ::shutdown(ours_.get(), SHUT_RD); });
  std::string line;
  while (!line.ends_with('\n')) {
    if (Clock::now() >= deadline || line.size() > kMaxAnswerBytes) return std::nullopt;
    pollfd watched{ours_.get(), POLLIN, 0};
    if (::poll(&watched, 1, 100) <= 0) continue;
    if (stop.stop_requested()) throw base::Stopped();
    std::array<char, 64 * base::kKiB> buffer;
    const ssize_t count = ::read(ours_.get(), buffer.data(), buffer.size());
    if (count <= 0) return std::nullopt;
    line.append(buffer.data(), static_cast<size_t>(count));
  }
  return line;
}

const Outcome& PythonWorker::end() {
  jail_.request_stop();
  if (jail_.joinable()) jail_.join();
  if (failure_) std::rethrow_exception(failure_);
  if (outcome_.end == Outcome::End::evicted) throw DeviceLost("killed from outside, as for want of memory");
  return outcome_;
}

}  // namespace opsmith::sandbox
