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

}  // namespace

PythonWorker::PythonWorker(Backend& backend, int device, const std::string& module, const fs::path& scratch,
                           std::vector<fs::path> readable, const Environment& logging)
    : jail_(std::make_unique<WorkerJail>(backend, device, module, scratch, std::move(readable), logging)),
      logs_more_(!logging.empty()) {}

std::optional<Json> PythonWorker::ask(const Json& request, const fs::path& file, Clock::time_point deadline,
                                      const std::stop_token& stop) {
  const base::Fd opened(file.empty() ? -1 : ::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.empty() && !opened) base::throw_errno("read", file.native());
  const bool is_sent = send_with_descriptor(channel().get(), base::dump(request) + '\n', opened.get());
  pollfd last_words{channel().get(), POLLIN, 0};  // Of a worker that has ended.
  return is_sent || ::poll(&last_words, 1, 0) > 0 ? read_answer(channel(), deadline, stop) : std::nullopt;
}

std::optional<Json> PythonWorker::read_answer(const base::Fd& socket, Clock::time_point deadline,
                                              const std::stop_token& stop) {
  const std::stop_callback wake(stop, [&] { ::shutdown(socket.get(), SHUT_RD); });
  std::string line;
  while (!line.ends_with('\n')) {
    if (Clock::now() >= deadline || line.size() > kMaxAnswerBytes) return std::nullopt;
    pollfd watched{socket.get(), POLLIN, 0};
    if (::poll(&watched, 1, 100) <= 0) continue;
    if (stop.stop_requested()) throw base::Stopped();
    std::array<char, 64 * base::kKiB> buffer;
    const ssize_t count = ::read(socket.get(), buffer.data(), buffer.size());
    if (count <= 0) return std::nullopt;
    line.append(buffer.data(), static_cast<size_t>(count));
  }
  try {
    return base::parse_json(line, "a worker's answer");
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

const Outcome& PythonWorker::end() {
  if (!outcome_) outcome_ = bring_to_an_end();
  if (outcome_->end == Outcome::End::evicted) throw DeviceLost("killed from outside, as for want of memory");
  return *outcome_;
}

}  // namespace opsmith::sandbox
