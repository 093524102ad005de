#include "sandbox/execution/worker_jail.hpp"

#include <sys/socket.h>

#include "sandbox/jail/descriptors.hpp"

namespace opsmith::sandbox {
namespace {

/// Each request has a deadline, and a spare may wait for its first all night.
constexpr std::chrono::hours kNoTimeLimit(24 * 365);

}  // namespace

WorkerJail::WorkerJail(Backend& backend, int device, const std::string& module, const fs::path& scratch,
                       std::vector<fs::path> readable, const Environment& logging)
    : home_(scratch, "worker-") {
  std::tie(ours_, theirs_) = make_socket_pair();
  const Access access{
      .readable = std::move(readable), .writable = {home_.path()}, .channel = theirs_.get(), .logging = logging};
  running_ = std::jthread([this, &backend, device, module, access](const std::stop_token& stop) {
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

const Outcome& WorkerJail::end() {
  running_.request_stop();
  if (running_.joinable()) running_.join();
  if (failure_) std::rethrow_exception(failure_);
  return outcome_;
}

}  // namespace opsmith::sandbox
