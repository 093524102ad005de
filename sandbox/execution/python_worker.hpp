#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "sandbox/execution/worker_jail.hpp"

namespace opsmith::sandbox {

/// A jailed Python that takes requests over a socket. It is handed each file that it needs, already open, and so can
/// start before its work is known, and can read nothing of the work to come.
class PythonWorker {
 public:
  using Clock = std::chrono::steady_clock;

  /// Returns at once, while the worker imports PyTorch.
  PythonWorker(Backend& backend, int device, const std::string& module, const fs::path& scratch,
               std::vector<fs::path> readable = {}, const Environment& logging = {});
  explicit PythonWorker(std::unique_ptr<WorkerJail> jail) : jail_(std::move(jail)) {}
  PythonWorker(const PythonWorker&) = delete;
  PythonWorker& operator=(const PythonWorker&) = delete;
  virtual ~PythonWorker() = default;

  /// Nothing if the worker ends, sends no JSON or passes the deadline first. Throws Stopped.
  std::optional<nlohmann::json> ask(const nlohmann::json& request, const fs::path& file, Clock::time_point deadline,
                                    const std::stop_token& stop);

  bool logs_more() const { return logs_more_; }
  /// Ends the worker, if it has not ended, and says how it did. Throws if it could not start, and
  /// DeviceLost if the machine killed it.
  const Outcome& end();

  /// These stay until the worker is destroyed.
  fs::path tree() const { return jail_->home() / "tree"; }
  fs::path results() const { return jail_->home() / "results"; }

 protected:
  virtual const base::Fd& channel() const { return jail_->channel(); }
  virtual Outcome bring_to_an_end() { return jail_->end(); }
  static std::optional<nlohmann::json> read_answer(const base::Fd& socket, Clock::time_point deadline,
                                                   const std::stop_token& stop);

  std::unique_ptr<WorkerJail> jail_;

 private:
  bool logs_more_ = false;
  std::optional<Outcome> outcome_;
};

}  // namespace opsmith::sandbox
