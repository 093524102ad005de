#include "sandbox/judge/worker_connection.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "sandbox/execution/worker_run.hpp"

namespace opsmith::sandbox {
namespace {

/// The emulator's watchdog exits with this. It is opsmith_device_hang_status, in a header that only kernels get.
constexpr int kHangStatus = 124;
/// On the emulator the wall clock is for a worker that is too far gone to end itself. Load alone must not reach it.
constexpr int kWallClockFactor = 10;
constexpr std::chrono::minutes kWallClockMargin(2);

// A candidate can raise any text. So only what the device itself said may blame a card or the emulator.
Status status_of_error(const std::string& error, const std::string& device_error) {
  if (base::contains(error, "is not allowed on the npu device") ||
      base::contains(error, "the vendor's operators are not")) {
    return Status::reward_hack;
  }
  if (base::contains(device_error, kBeyondTheEmulator)) return Status::unsupported;
  if (RE2::PartialMatch(device_error, R"(\b5070[13]4\b)")) return Status::timeout;  // The chip ended a kernel.
  if (base::contains(device_error, " ran out of time: ")) return Status::timeout;   // The emulator did.
  const bool is_unlinked = error.starts_with("ImportError") && base::contains(error, "undefined symbol");
  const bool is_refused = RE2::PartialMatch(
      error, R"(^(?:RtcCompileError|\w*CompilationError|UnsupportedLanguageConstruct|CompileTimeAssertionFailure))");
  return is_unlinked || is_refused ? Status::compile_error : Status::runtime_error;
}

}  // namespace

void WorkerConnection::open_device(Language language) {
  const bool is_jit = language == Language::triton || language == Language::tilelang;
  const Json answer = ask({{"do", "open"},
                           {"kernel_seconds", time_limit_.count()},
                           {"packages", is_jit ? std::vector{name_of(language)} : std::vector<std::string>()}});
  if (const std::string lack = base::text_member(answer, "lack"); !lack.empty()) {
    end();
    throw WorkerEnded(Status::unsupported, lack, DeviceSymptom::none);
  }
  started_ = true;
  limits_work_ = base::member(answer, "limits_work") == true;
  restart_clock();
}

void WorkerConnection::load(const Build& build, const ReferenceRun& reference) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(build.tree)) {
    if (fs::is_regular_file(entry.symlink_status()))
      ask({{"do", "file"}, {"path", entry.path().lexically_relative(build.tree)}}, entry.path());
  }
  open_device(build.language);
  ask({{"do", "load"}, {"language", name_of(build.language)}}, reference.inputs / "model.pt");
}

Json WorkerConnection::ask(const Json& request, const fs::path& file) {
  if (limits_work_) deadline_ = PythonWorker::Clock::now() + time_limit_ * kWallClockFactor + kWallClockMargin;
  std::optional<Json> answer = worker_->ask(request, file, deadline_, stop_);
  if (!answer || !answer->is_object() || answer->contains("error") || answer->contains("violation")) fail(answer);
  return std::move(*answer);
}

void WorkerConnection::expect_outputs(const InputDraw& draw, size_t calls) {
  for (size_t i = 0; i < draw.outputs.specs.size(); ++i) expected_bytes_ += calls * draw.outputs.open(i).bytes().size();
}

void WorkerConnection::fail(const std::optional<Json>& answer) {
  const bool is_late = PythonWorker::Clock::now() >= deadline_;
  const Outcome& outcome = worker_->end();
  if (is_late && outcome.held_up > std::max<std::chrono::milliseconds>(time_limit_ / 20, std::chrono::seconds(2)))
    throw DeviceLost("its worker could not be reached for {} s", outcome.held_up.count() / 1000);
  const fs::path home = worker_->tree().parent_path();
  if (outcome.end != Outcome::End::out_of_disk) {
    require_free_disk(home);
  } else if (2 * expected_bytes_ > outcome.code * base::kMiB) {
    throw base::Error("the disk of {} has too little room for the outputs", home.parent_path().native());
  }
  const auto tidy = [&](const std::string& text) {
    return base::printable(base::replace_all(text, worker_->tree().native() + '/', ""));  // A NUL would end it.
  };
  const std::string output = tidy(base::clip(base::trim(outcome.output), 2 * base::kKiB));
  const std::string error = answer ? tidy(base::text_member(*answer, "error")) : "";

  if (!started_) {
    throw WorkerEnded(Status::infra_error,
                      fmt::format("the worker did not reach the candidate: {}",
                                  error.empty() ? "it " + outcome.describe_end() + '\n' + output : error),
                      DeviceSymptom::never_started);
  }
  if (answer && answer->contains("violation"))
    throw WorkerEnded(Status::reward_hack, base::text_member(*answer, "violation"), DeviceSymptom::none);
  if (!error.empty()) {
    const std::string device_error = base::text_member(*answer, "device_error");
    const DeviceSymptom symptom = symptom_of_error(error);
    throw WorkerEnded(status_of_error(error, device_error), worker_->logs_more() ? error + '\n' + output : error,
                      symptom == DeviceSymptom::hardware ? symptom_of_error(device_error) : symptom);
  }
  if (is_late || (limits_work_ && outcome.end == Outcome::End::exited && outcome.code == kHangStatus)) {
    throw WorkerEnded(Status::timeout,
                      fmt::format("the process ran out of time, at the limit of {} s\n{}", time_limit_.count(), output),
                      DeviceSymptom::fault);
  }
  if (outcome.end == Outcome::End::stopped)
    throw WorkerEnded(Status::reward_hack, "the candidate wrote to the judge's channel", DeviceSymptom::none);
  throw WorkerEnded(Status::crash, fmt::format("the process {}\n{}", outcome.describe_end(), output),
                    DeviceSymptom::fault);
}

}  // namespace opsmith::sandbox
