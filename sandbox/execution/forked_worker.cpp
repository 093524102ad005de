#include "sandbox/execution/forked_worker.hpp"

#include <poll.h>

#include "base/json.hpp"
#include "sandbox/jail/descriptors.hpp"
#include "sandbox/jail/keeper_client.hpp"

namespace opsmith::sandbox {
namespace {

/// A worker that takes longer costs its jail, and nothing else.
constexpr std::chrono::seconds kTimeForAWorkerToLeave(3);

}  // namespace

ForkedWorker::ForkedWorker(std::unique_ptr<WorkerJail> jail, std::function<void(std::unique_ptr<WorkerJail>)> give_back)
    : PythonWorker(std::move(jail)), give_back_(std::move(give_back)) {
  base::Fd theirs;
  std::tie(channel_, theirs) = make_socket_pair();
  send_with_descriptor(jail_->channel().get(), "{}\n", theirs.get());  // If the jail is gone, `ask` finds that out.
}

ForkedWorker::~ForkedWorker() {
  if (!is_clean_) return;
  std::error_code failure;
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(jail_->home(), failure), {}))
    base::remove_tree(path);
  if (fs::is_empty(jail_->home(), failure)) give_back_(std::move(jail_));
}

Outcome ForkedWorker::bring_to_an_end() {
  pollfd hung_up{channel_.get(), POLLRDHUP, 0};
  const bool had_left = ::poll(&hung_up, 1, 0) > 0;
  channel_.close();
  const Json report = read_answer(jail_->channel(), Clock::now() + kTimeForAWorkerToLeave, {}).value_or(Json());
  is_clean_ = base::member(report, "is_clean") == true;
  Outcome outcome = is_clean_ ? Outcome() : jail_->end();
  if (report.contains("killed_holding_kib")) {
    outcome.end = end_for_want_of_memory(base::integer_member(report, "killed_holding_kib") * base::kKiB, Limits());
  } else if (report.contains("output")) {
    outcome = {Outcome::End::exited, 0, base::text_member(report, "output")};
  }
  // Whatever its status, it left only because its channel was closed.
  if (!had_left && outcome.end == Outcome::End::exited) outcome.end = Outcome::End::stopped;
  return outcome;
}

}  // namespace opsmith::sandbox
