#include <sys/utsname.h>

#include "agents/gateway/http_client.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/cli/agent_flags.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/machine.hpp"
#include "daemon/cli/one_device.hpp"
#include "daemon/exit_codes.hpp"
#include "trajectories/anthropic_reply.hpp"

namespace opsmith::daemon {
namespace {

class Report {
 public:
  explicit Report(bool as_json) : as_json_(as_json) {}

  /// `examine` returns what it found, or throws what is wrong. Returns whether the check passed.
  bool check(const std::string& name, const std::string& advice, const std::function<std::string()>& examine) {
    try {
      add(name, "ok", examine(), "");
      return true;
    } catch (const base::Stopped&) {
      throw;
    } catch (const std::exception& failure) {
      add(name, "failed", failure.what(), advice);
      failed_ = true;
      return false;
    }
  }

  void warn(const std::string& name, const std::string& detail, const std::string& advice) {
    add(name, "warning", detail, advice);
  }

  int finish(const std::string& backend) const {
    utsname system = {};
    ::uname(&system);
    const OrderedJson report{{"ok", !failed_},
                             {"opsmith", OPSMITH_VERSION},
                             {"system", fmt::format("Linux {} {}", system.release, system.machine)},
                             {"root", ::geteuid() == 0},
                             {"backend", backend},
                             {"checks", checks_}};
    fmt::print("{}\n", as_json_ ? base::dump(report, 2) : failed_ ? "Some checks failed." : "Every check passed.");
    return failed_ ? kExitFailed : kExitDone;
  }

 private:
  void add(const std::string& name, const char* status, const std::string& detail, const std::string& advice) {
    checks_.push_back({{"name", name}, {"status", status}, {"detail", detail}, {"advice", advice}});
    if (as_json_) return;
    const std::string text = base::printable(advice.empty() ? detail : detail + "\nWhat to do: " + advice);
    fmt::print("{:8}{}: {}\n", status, name, base::replace_all(text, "\n", "\n        "));
    std::fflush(stdout);
  }

  bool as_json_;
  bool failed_ = false;
  OrderedJson checks_ = OrderedJson::array();
};

void check_cards(Report& report) {
  std::vector<std::string> lines;
  for (const sandbox::Card& card : sandbox::find_cards()) {
    const std::string name = fmt::format("NPU {} is {}", card.id, card.node.filename().native());
    if (const auto status = sandbox::query_card(card)) {
      lines.push_back(fmt::format("{}: {}, health {}", name, status->name, status->health));
    } else {
      report.warn("cards", name + ", of which npu-smi says nothing that opsmith can read",
                  "its health and other users will go unnoticed; if npu-smi info works, report its output");
    }
  }
  if (!lines.empty()) report.check("cards", "", [&] { return base::join(lines, "\n"); });
}

std::string start_agent(const AgentFlags& agent, sandbox::Workshop& workshop, const std::stop_token& stop) {
  const auto driver = agent.make_driver();
  const sandbox::Outcome outcome =
      workshop.run({driver->version_command()}, {.readable = driver->files()}, std::chrono::seconds(60), stop);
  if (!outcome.succeeded())
    throw base::Error("in a jail, it {}: {}", outcome.describe_end(), base::headline(outcome.output));
  return base::headline(outcome.output);
}

std::string ask_provider(const AgentFlags& agent, const std::stop_token& stop) {
  agent.require_provider();
  const agents::Provider& provider = agent.provider;
  if (provider.model.empty()) throw base::Error("no model is named, so none can be asked");
  const std::string body = base::dump(
      Json{{"model", provider.model}, {"max_tokens", 16}, {"messages", {{{"role", "user"}, {"content", "Say OK."}}}}});
  std::optional<trajectories::AnthropicReply> reply;
  agents::HttpClient().post({.url = provider.base_url + "/v1/messages",
                             .headers = provider.request_headers(),
                             .body = body,
                             .stop = stop,
                             .idle_limit = std::chrono::seconds(120),
                             .on_head =
                                 [&](int status, const agents::Headers& headers) {
                                   reply.emplace(status, agents::header(headers, "content-type"));
                                 },
                             .on_data = [&](std::string_view bytes) { reply->feed(bytes); }});
  reply->finish();
  if (reply->message().is_null()) throw base::Error("{}", provider.without_secrets(reply->error()));
  return fmt::format("{} answers at {}", provider.model, provider.shown_url());
}

/// Judges the pybind probe with `mistake` made in its kernel, and throws unless the verdict is as it should be.
std::string provoke(Machine& machine, const sandbox::Operator& op, int device, const std::string& mistake,
                    sandbox::Status status, const std::string& words, const std::stop_token& stop) {
  const base::ScratchDir folder(machine.workshop().cache / "scratch", "fault-");
  sandbox::Candidate candidate = sandbox::read_candidate(op.file.parent_path() / "pybind");
  std::string& kernel = candidate.at("kernel/probe.cpp");
  kernel = base::replace_all(kernel, "AscendC::PipeBarrier<PIPE_V>();", mistake);
  sandbox::write_candidate(candidate, folder.path());
  const sandbox::Verdict verdict =
      machine.judge().judge(op, folder.path(), sandbox::Seed::fixed, leases_of(device), stop).verdict;
  if (verdict.status != status || !base::contains(verdict.message, words)) {
    throw base::Error("expected {} with '{}', but got {}", name_of(status), words, base::trim(feedback(verdict)));
  }
  return fmt::format("reported as {}, and the card is well afterwards", name_of(status));
}

void check_device(Report& report, Machine& machine, int device, bool with_fault, const std::stop_token& stop) {
  sandbox::Backend& backend = machine.backend();
  const std::string name = fmt::format("npu {}", device);
  const auto examine = [&] {
    const sandbox::Card card = sandbox::find_cards().at(device);
    const sandbox::CardHealth health =
        sandbox::CardAccess(machine.workshop(), sandbox::Toolkit::find()).examine(card, stop);
    if (health.ailment) throw base::Error("{}", *health.ailment);
    if (health.physical_id >= 0 && health.physical_id != card.physical_id) {
      throw base::Error("a jail for davinci{} got davinci{}; please report this", card.physical_id, health.physical_id);
    }
    return fmt::format("the vendor's Add is right on {}", health.physical_id >= 0
                                                              ? card.node.filename().native()
                                                              : "a card that the runtime does not name");
  };
  if (backend.has_real_cards() &&
      !report.check(name, "see npu-smi info; another container may hold the card. opsmith never resets one", examine)) {
    return;
  }
  if (const auto strangers = backend.find_strangers(device, stop); !strangers.empty()) {
    report.warn(name + " users", "in use by " + base::join(strangers, ", "),
                "leave this card out, or expect noisy timings");
  }

  const fs::path probes = machine.workshop().installation.probes();
  const sandbox::Operator op = sandbox::open_operator(probes / "0_Probe.py");
  std::optional<sandbox::Verdict> timed;
  for (const char* layout : {"pybind", "torch_ops", "asc", "rtc"}) {
    const char* advice = std::string_view(layout) == "rtc"
                             ? "this layout needs CANN 8.5 or later; otherwise, report this with opsmith doctor --json"
                             : "check that CANN, PyTorch and torch_npu are versions that go together; if so, report "
                               "this with opsmith doctor --json";
    report.check(fmt::format("{} {}", name, layout), advice, [&] {
      // One layout is timed, which is enough to try the profiler, and takes the longest.
      const sandbox::Seed seed = timed ? sandbox::Seed::fixed : sandbox::Seed::fresh;
      const sandbox::Verdict verdict =
          machine.judge().judge(op, probes / layout, seed, leases_of(device), stop).verdict;
      if (!verdict.passed()) throw base::Error("{}", base::trim(feedback(verdict)));
      if (!timed) timed = verdict;
      return fmt::format("built, and right on {}", base::count_of(verdict.cases.passed, "case"));
    });
  }
  if (!timed || !backend.has_real_cards()) return;
  report.check(name + " timing",
               "check that torch_npu.profiler works for this user, and report this with opsmith doctor --json", [&] {
                 if (!timed->timing) throw base::Error("{}", base::join(timed->notes, "; "));
                 if (timed->timing->method != "profiler")
                   throw base::Error("the profiler gave nothing, so speeds are by events, which count host time too");
                 return fmt::format("by the profiler: {:.1f} us a call",
                                    timed->timing->cases.at(0).candidate.median_us);
               });
  if (!with_fault) return;
  report.check(name + " fault", "agents will learn little from their faults; report this with opsmith doctor --json",
               [&] {
                 const char* past_the_buffer = "AscendC::Muls(out_tile[1 << 17], x_tile, scale, length);";
                 return provoke(machine, op, device, past_the_buffer, sandbox::Status::runtime_error, "errorStr", stop);
               });
  report.check(name + " hang", "a kernel that hangs holds its card until --eval-timeout; consider a shorter one", [&] {
    const char* endless_wait = "AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID5);";
    return provoke(machine, op, device, endless_wait, sandbox::Status::timeout, "5070", stop);
  });
}

void examine_all(Report& report, const JudgeFlags& judging, const AgentFlags& agent, const std::vector<int>& devices,
                 bool with_fault, const std::stop_token& stop) {
  const bool on_cards = judging.backend == "cann";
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
    report.check("provider", "check --base-url, --model, and ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN",
                 [&] { return ask_provider(agent, stop); });
  }

  std::optional<Machine> machine;
  const auto open_machine = [&] {
    return machine.emplace(judging, Machine::Site{devices, files_with_keys()}).sandbox_choice();
  };
  if (!ready || !report.check("sandbox", "mend the cause above; no other check can run without a jail", open_machine))
    return;
  for (const std::string& warning : machine->warnings())
    report.warn("sandbox", warning, "allow bubblewrap, or run as root on Linux 5.13 or later");
  report.check("agent", "npm install -g @anthropic-ai/claude-code, or give --claude-bin, or --agent anthropic",
               [&] { return start_agent(agent, machine->workshop(), stop); });
  if (on_cards) {
    report.check("runtime", "update CANN; until then, a kernel that hangs holds its card until --eval-timeout", [&] {
      if (!machine->card_health().has_kernel_time_limit)
        throw base::Error("the runtime takes no time limit for kernels");
      return machine->card_health().soc + ", with a time limit for kernels";
    });
  }
  for (const int device : devices) check_device(report, *machine, device, with_fault, stop);
}

}  // namespace

int doctor_command(Arguments arguments) {
  Flags flags("doctor",
              "Checks Python, toolkit, provider, sandbox and agent, then a small kernel in each layout on each card.");
  flags.value("--npu-list", "LIST", "The devices to check (all)");
  AgentFlags::declare(flags);
  JudgeFlags::declare(flags);
  flags.toggle("--fault", "Also make a kernel fault, and one hang for a minute, on each card");
  flags.toggle("--json", "Print a report to attach to a bug; it holds no key");
  if (!flags.parse(arguments)) return kExitDone;

  const JudgeFlags judging = JudgeFlags::read(flags);
  const AgentFlags agent = AgentFlags::read(flags);
  std::vector<int> devices = judging.read_devices(flags, "--npu-list");
  if (judging.backend == "cann" && !flags.has("--npu-list")) {
    devices.clear();
    for (const sandbox::Card& card : sandbox::find_cards()) devices.push_back(card.id);
  }
  if (!flags.has("--json")) fmt::print("{}\n", judging.backend_notice);

  Report report(flags.has("--json"));
  const int interruption = run_interruptibly(
      [&](const std::stop_token& stop) { examine_all(report, judging, agent, devices, flags.has("--fault"), stop); });
  return interruption != 0 ? exit_code_for_signal(interruption) : report.finish(judging.backend);
}

}  // namespace opsmith::daemon
