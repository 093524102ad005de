#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <thread>

#include "sandbox/execution/backend.hpp"

namespace opsmith::sandbox {

/// A jailed Python that takes requests over a socket. It is handed each file that it needs, already open, and so can
/// start before its work is known, and can read nothing of the work to come.
class PythonWorker {
 public:
  using Clock = std::chrono::steady_clock;

  /// Returns at once, while the worker imports PyTorch.
  PythonWorker(Backend& backend, int device, const std::string& module, const fs::path& scratch,
               std::vector<fs::path> readable = {}, const Environment& logging = {});
  ~PythonWorker();

  /// Nothing if the worker ends, sends no JSON or passes the deadline first. Throws Stopped.
  std::optional<nlohmann::json> ask(const nlohmann::json& request, const fs::path& file, Clock::time_point deadline,
                                    const std::stop_token& stop);

  bool logs_more() const { return logs_more_; }
  bool is_gone() const { return gone_; }
  /// Ends the jail, if it has not ended, and says how it did. Throws if it could not start, and
  /// DeviceLost if the machine killed it.
  const Outcome& end();

  /// These stay until the worker is destroyed.
  fs::path tree() const { return home_.path() / "tree"; }
  fs::path results() const { return home_.path() / "results"; }

 private:
  std::optional<std::string> read_line(Clock::time_point deadline, const std::stop_token& stop);

  base::ScratchDir home_;
  bool logs_more_;
  base::Fd ours_;
  base::Fd theirs_;
  Outcome outcome_;
  std::exception_ptr failure_;
  std::atomic<bool> gone_ = false;
  std::jthread jail_;
};

}  // namespace opsmith::sandbox
