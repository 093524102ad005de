#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "sandbox/execution/python_worker.hpp"
#include "sandbox/execution/run_on_device.hpp"
#include "sandbox/reference/expected.hpp"

namespace opsmith::sandbox {

/// A built candidate.
struct Build {
  fs::path tree;
  Language language = Language::ascendc;
};

/// One call of a candidate. What the worker says of it is not trusted.
struct Call {
  size_t position = 0;  ///< Of its case in the reference's run.
  size_t draw = 0;
  std::string label;  ///< For messages: what sets it apart from its case's first call.
  SavedOutputs outputs;
  Json record;
  bool holds_queue = false;  ///< Then it only looks for a race, and has no record of who made the outputs.
};

/// Thrown when a worker cannot go on.
class WorkerEnded : public Rejection {
 public:
  WorkerEnded(Status status, const std::string& message, DeviceSymptom device_symptom)
      : Rejection(status, message), symptom(device_symptom) {}

  DeviceSymptom symptom;
};

/// A conversation with one worker. On a card, the time limit runs from when the device is open. The emulator enforces
/// it by itself, on each request and by the work done.
class WorkerConnection {
 public:
  WorkerConnection(std::unique_ptr<PythonWorker> worker, std::chrono::seconds time_limit, std::stop_token stop)
      : worker_(std::move(worker)), time_limit_(time_limit), stop_(std::move(stop)) {}

  void open_device(Language language);
  /// Opens the device, hands over the candidate, and builds its model with the reference's arguments and weights.
  void load(const Build& build, const ReferenceRun& reference);
  /// Throws WorkerEnded, once the jail is gone.
  Json ask(const Json& request, const fs::path& file = {});
  /// After this, the results stand still, and stay for as long as the connection.
  void end() { worker_->end(); }

  /// Before calls whose outputs are saved. A disk that is too small for right ones is no fault of the candidate's.
  void expect_outputs(const InputDraw& draw, size_t calls = 1);
  /// Gives what follows the whole time limit again.
  void restart_clock() { deadline_ = PythonWorker::Clock::now() + time_limit_; }
  fs::path results() const { return worker_->results(); }

 private:
  [[noreturn]] void fail(const std::optional<Json>& answer);

  std::unique_ptr<PythonWorker> worker_;
  std::chrono::seconds time_limit_;
  std::stop_token stop_;
  size_t expected_bytes_ = 0;
  bool started_ = false;
  bool limits_work_ = false;
  PythonWorker::Clock::time_point deadline_ = PythonWorker::Clock::now() + std::chrono::minutes(30);
};

/// Tells a worker which inputs to save among a call's outputs.
inline Json choice_of_outputs(const InputDraw& draw) {
  return {{"compared_inputs", draw.compared_inputs}, {"in_place", draw.in_place}};
}

}  // namespace opsmith::sandbox
