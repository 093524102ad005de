#include "daemon/doctor/operator_checks.hpp"

#include <map>

#include "base/text.hpp"
#include "daemon/devices/local_leases.hpp"
#include "sandbox/execution/worker_run.hpp"

namespace opsmith::daemon {
namespace {

constexpr const char* kOperatorsCheck = "cpu operators";
/// The toolkit compiles some operators when they are first called.
constexpr std::chrono::minutes kTimeForOperators{15};

/// One line for each operator, under the worker's word for how it compared.
using OperatorLines = std::map<std::string, std::vector<std::string>>;

OperatorLines compare_operators(Machine& machine, const std::vector<int>& devices, const std::stop_token& stop) {
  OperatorLines lines;
  sandbox::run_on_device(machine.backend(), local_leases(devices), stop, [&](int device) {
    const base::ScratchDir folder(machine.execution().cache / "scratch", "operators-");
    const sandbox::WorkerRun run(folder.path(),
                                 machine.backend().run_worker(device, "compare_operators", {folder.path()},
                                                              {.writable = {folder.path()}}, kTimeForOperators, stop));
    // Saved after each operator, so that one which ends the process loses only those after it.
    const Json progress = sandbox::read_record(folder.path(), "comparisons").value_or(Json());
    lines.clear();
    for (const Json& each : base::array_member(progress, "operators")) {
      const std::string detail = base::headline(base::text_member(each, "detail"), 300);
      lines[base::text_member(each, "result")].push_back(base::text_member(each, "name") +
                                                         (detail.empty() ? "" : ": " + detail));
    }
    if (const auto failure = run.failure()) lines["not_run"].push_back(base::headline(*failure, 300));
    return run.symptom();
  });
  return lines;
}

}  // namespace

void check_cpu_operators(DoctorReport& report, Machine& machine, const std::vector<int>& devices,
                         const std::stop_token& stop) {
  OperatorLines lines;
  try {
    lines = compare_operators(machine, devices, stop);
  } catch (const base::Error& failure) {
    lines["not_run"] = {failure.what()};
  }
  if (!lines["agrees"].empty())
    report.check(kOperatorsCheck, "",
                 [&] { return "these agree with the card: " + base::join(lines["agrees"], ", "); });
  for (const std::string& line : lines["differs"]) {
    report.check(fmt::format("{} {}", kOperatorsCheck, line.substr(0, line.find(':'))),
                 "judge references that call it on a card, and report this with opsmith doctor --json",
                 [&]() -> std::string { throw base::Error("the card differs from the CPU version of {}", line); });
  }
  if (!lines["differs_by_version"].empty()) {
    report.warn(fmt::format("{} by version", kOperatorsCheck),
                "these differ from the card, as they do in some versions of CANN:\n" +
                    base::join(lines["differs_by_version"], "\n"),
                "judge references that call them on a card");
  }
  if (!lines["not_run"].empty()) {
    report.warn(fmt::format("{} not compared", kOperatorsCheck),
                "this card's toolkit could not run:\n" + base::join(lines["not_run"], "\n"),
                "references that call these cannot be judged on this card; CANN's operator packages may be missing");
  }
}

}  // namespace opsmith::daemon
