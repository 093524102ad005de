#include "daemon/doctor/all_checks.hpp"

#include "agents/gateway/side_requests.hpp"
#include "base/text.hpp"
#include "daemon/doctor/device_checks.hpp"
#include "daemon/doctor/operator_checks.hpp"
#include "daemon/setup/backends.hpp"

namespace opsmith::daemon {
namespace {

std::string start_agent(const AgentOptions& agent, sandbox::ExecutionContext& execution, const std::stop_token& stop) {
  const auto driver = agent.make_driver();
  const sandbox::Outcome outcome =
      execution.run({driver->version_command()}, {.readable = driver->files()}, std::chrono::seconds(60), stop);
  if (!outcome.succeeded())
    throw base::Error("in a jail, it {}: {}", outcome.describe_end(), base::headline(outcome.output));
  return base::headline(outcome.output);
}

std::string ask_provider(const AgentOptions& agent, const std::stop_token& stop) {
  agent.require_provider();
  const agents::Provider& provider = agent.provider;
  if (provider.model.empty()) throw base::Error("no model is named, so none can be asked");
  std::vector<std::string> lines;
  bool all_answer = true;
  for (const agents::Endpoint& endpoint : provider.endpoints) {
    try {
      agents::probe_endpoint(endpoint, provider.model, stop);
      lines.push_back(fmt::format("{} answers at {}", endpoint.model_for(provider.model), endpoint.name));
    } catch (const base::Error& failure) {
      lines.push_back(
          provider.without_secrets((provider.endpoints.size() > 1 ? endpoint.name + ": " : "") + failure.what()));
      all_answer = false;
    }
  }
  if (!all_answer) throw base::Error("{}", base::join(lines, "\n"));
  return base::join(lines, "\n");
}

}  // namespace

void run_all_checks(DoctorReport& report, const JudgeOptions& judging, const AgentOptions& agent,
                    const std::vector<int>& devices, bool with_fault, const std::stop_token& stop) {
  const bool on_cards = find_backend(judging.backend).uses_cards;
  bool ready = report.check("python", "give --python the Python that has PyTorch and, on a card host, torch_npu", [&] {
    const sandbox::Python python = sandbox::Python::find(judging.python, sandbox::Installation::locate());
    return fmt::format("{} ({})", python.executable().native(), python.versions());
  });
  if (on_cards) {
    ready &= report.check("toolkit", "install the CANN toolkit, or set ASCEND_HOME_PATH",
                          [] { return sandbox::Toolkit::find().root.native(); });
    check_cards(report);
  }
  if (agent.kind != "command" || agent.provider.is_configured()) {
    report.check("provider", "check --base-url, --model, --protocol and the key, or the endpoints in --config",
                 [&] { return ask_provider(agent, stop); });
  }

  std::optional<Machine> machine;
  const auto open_machine = [&] {
    return machine.emplace(judging, Machine::Site{devices, files_with_keys(agent.config)}).sandbox_choice();
  };
  if (!ready || !report.check("sandbox", "mend the cause above; no other check can run without a jail", open_machine))
    return;
  for (const std::string& warning : machine->warnings())
    report.warn("sandbox", warning, "allow bubblewrap, or run as root on Linux 5.13 or later");
  report.check("agent", "npm install -g @anthropic-ai/claude-code, or give --claude-bin, or --agent anthropic",
               [&] { return start_agent(agent, machine->execution(), stop); });
  if (on_cards) {
    report.check("runtime", "update CANN; until then, a kernel that hangs holds its card until --eval-timeout", [&] {
      if (!machine->card_health().has_kernel_time_limit)
        throw base::Error("the runtime takes no time limit for kernels");
      return machine->card_health().soc + ", with a time limit for kernels";
    });
  }
  for (const int device : devices) check_device(report, *machine, device, with_fault, stop);
  if (on_cards) check_cpu_operators(report, *machine, devices, stop);
}

}  // namespace opsmith::daemon
