#include "daemon/doctor/device_checks.hpp"

#include "base/text.hpp"
#include "daemon/devices/local_leases.hpp"
#include "sandbox/candidates/compile_errors.hpp"
#include "sandbox/candidates/rtc_build.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::kModelFile;
using sandbox::Seed;
using sandbox::Status;
using sandbox::Verdict;

constexpr const char* kReportIt = "report this with opsmith doctor --json";
constexpr const char* kRtcSource = "kernel/kernel.asc";

struct Edit {
  const char* file;
  const char* old_text;
  const char* new_text;
};

/// The rtc probe, changed so that it rests on one more assumption.
struct RtcVariant {
  const char* name;
  const char* meanwhile;
  std::vector<Edit> edits;
  bool has_name_expressions = false;
};

std::vector<RtcVariant> rtc_variants() {
  const Edit as_template{kRtcSource, R"(extern "C" __global__)", "template <int kRank> __global__"};
  return {
      {"expressions",
       "give each kernel an extern \"C\" entry",
       {as_template, {kModelFile, R"("probe")", R"("probe<1>" if x.dim() == 1 else "probe<2>")"}},
       true},
      {"templates",
       "spell out each name expression as one string",
       {as_template, {kModelFile, R"("probe")", R"(f"probe<{x.dim()}>")"}},
       true},
      {"order",
       "call torch.npu.synchronize() before each launch",
       {{kModelFile, "x.contiguous(), y.contiguous()", "x.clone(), y.expand(256, *y.shape).contiguous()[-1]"}}},
      {"mixed",
       "use --layout pybind for cube kernels and SyncAll",
       {{kRtcSource, "__vector__", "__mix__(1, 2)"},
        {kRtcSource, "ScaleAndAdd(x, y, out, scale, count);",
         "AscendC::SyncAll<false>();\n"
         "if ASCEND_IS_AIV { if (AscendC::GetBlockIdx() < AscendC::GetBlockNum()) ScaleAndAdd(x, y, out, scale, "
         "count); }"}}},
  };
}

class DeviceChecks {
 public:
  DeviceChecks(DoctorReport& report, Machine& machine, int device, std::stop_token stop)
      : report_(report), machine_(machine), device_(device), stop_(std::move(stop)) {}

  bool check_health() {
    return report_.check(name_, "see npu-smi info; another container may hold the card. opsmith never resets one", [&] {
      const sandbox::Card card = sandbox::find_cards().at(device_);
      const sandbox::CardHealth health = machine_.examine(card, stop_);
      if (health.health_problem) throw base::Error("{}", *health.health_problem);
      if (!health.names_its_card)
        return std::string("the vendor's Add is right on a card that the runtime does not name");
      return "the vendor's Add is right on " + card.node.filename().native();
    });
  }

  void check_users() {
    const std::vector<std::string> foreign_processes = machine_.backend().find_foreign_processes(device_, stop_);
    if (foreign_processes.empty()) return;
    report_.warn(name_ + " users", "in use by " + base::join(foreign_processes, ", "),
                 "leave this card out, or expect noisy timings");
  }

  void check_layouts() {
    constexpr const char* kCheckVersions = "check that CANN, PyTorch and torch_npu are versions that go together";
    for (const char* layout : {"pybind", "torch_ops", "asc"}) check_passes(layout, kCheckVersions, layout, {});
    if (!leaves_out("operator_project", lack_of_toolkit("operator_project", {})))
      check_passes("operator_project", kCheckVersions, "operator_project", {});
    if (!check_passes("rtc", "check that CANN is 8.5 or later", "rtc", {}) || !machine_.backend().has_real_cards())
      return;
    const std::vector<RtcVariant> variants = rtc_variants();
    const std::string lack_of_expressions = lack_of_toolkit("rtc", variants.front().edits);
    for (const auto& [name, meanwhile, edits, has_name_expressions] : variants) {
      const std::string check = fmt::format("rtc {}", name);
      if (!has_name_expressions || !leaves_out(check, lack_of_expressions))
        check_passes(check, fmt::format("for now, {}", meanwhile), "rtc", edits);
    }
  }

  /// Without Triton only its own campaigns suffer, so that is a warning.
  void check_triton() {
    const Verdict verdict = judge("triton", {}, machine_.backend().has_real_cards() ? Seed::fresh : Seed::fixed);
    if (verdict.status == Status::unsupported)
      return report_.warn(name_ + " triton", "left out: " + verdict.message, "only --language triton needs it");
    report_.check(
        name_ + " triton", fmt::format("check that triton-ascend goes with this CANN, and {}", kReportIt), [&] {
          if (!verdict.passed()) throw base::Error("{}", base::trim(feedback(verdict)));
          return fmt::format("{}, and right on {}", machine_.backend().has_real_cards() ? "compiled" : "interpreted",
                             base::count_of(verdict.cases.passed, "case"));
        });
  }

  void check_timing() {
    if (!timed_) return;
    report_.check(
        name_ + " timing", fmt::format("check that torch_npu.profiler works for this user, and {}", kReportIt), [&] {
          if (!timed_->timing) throw base::Error("{}", base::join(timed_->notes, "; "));
          if (timed_->timing->method != "profiler")
            throw base::Error("the profiler gave nothing, so speeds are by events, which count host time too");
          return fmt::format("by the profiler: {:.1f} us a call", timed_->timing->cases.at(0).candidate.median_us);
        });
  }

  void check_faults() {
    report_.check(name_ + " fault", fmt::format("agents will learn little from their faults; {}", kReportIt), [&] {
      return provoke("AscendC::Muls(out_tile[1 << 17], x_tile, scale, length);", Status::runtime_error, "errorStr");
    });
    report_.check(
        name_ + " hang", "a kernel that hangs holds its card until --eval-timeout; consider a shorter one",
        [&] { return provoke("AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID5);", Status::timeout, "5070"); });
  }

 private:
  sandbox::Candidate probe(const char* layout, const std::vector<Edit>& edits) const {
    sandbox::Candidate candidate = sandbox::read_candidate(machine_.execution().installation.probes() / layout);
    for (const auto& [file, old_text, new_text] : edits) {
      if (!base::contains(candidate.at(file), old_text))
        throw base::Error("the {} probe has no '{}'", layout, old_text);
      candidate[file] = base::replace_all(candidate[file], old_text, new_text);
    }
    return candidate;
  }

  /// Why only a later toolkit can build the probe, or nothing.
  std::string lack_of_toolkit(const char* layout, const std::vector<Edit>& edits) const try {
    sandbox::Candidate candidate = probe(layout, edits);
    sandbox::add_rtc_launcher(candidate, machine_.execution().installation);
    const base::ScratchDir folder(machine_.execution().cache / "scratch", "probe-");
    machine_.backend().build(candidate, folder.path() / "tree", stop_);
    return {};
  } catch (const sandbox::OldToolkit& lack) {
    return base::headline(lack.what(), 200);
  } catch (const base::Stopped&) {
    throw;
  } catch (const std::exception&) {
    return {};  // The probe's own check meets it again, and reports it.
  }

  bool leaves_out(const std::string& check, const std::string& lack) {
    if (lack.empty()) return false;
    report_.warn(name_ + ' ' + check, "left out: " + lack, "upgrade CANN, or let agents do without; they are told so");
    return true;
  }

  Verdict judge(const char* layout, const std::vector<Edit>& edits, Seed seed) const {
    const base::ScratchDir folder(machine_.execution().cache / "scratch", "probe-");
    sandbox::write_candidate(probe(layout, edits), folder.path());
    const sandbox::Operator op = sandbox::open_operator(machine_.execution().installation.probes() / "0_Probe.py");
    return machine_.judge().judge(op, folder.path(), {seed}, local_leases({device_}), stop_).verdict;
  }

  bool check_passes(const std::string& check, const std::string& advice, const char* layout,
                    const std::vector<Edit>& edits) {
    return report_.check(name_ + ' ' + check, fmt::format("{}, and {}", advice, kReportIt), [&] {
      // One probe is timed, which is enough to try the profiler, and takes the longest.
      const Verdict verdict = judge(layout, edits, timed_ ? Seed::fixed : Seed::fresh);
      if (!verdict.passed()) throw base::Error("{}", base::trim(feedback(verdict)));
      if (!timed_) timed_ = verdict;
      return fmt::format("built, and right on {}", base::count_of(verdict.cases.passed, "case"));
    });
  }

  std::string provoke(const char* mistake, Status status, const char* words) const {
    const Verdict verdict =
        judge("pybind", {{"kernel/probe.cpp", "AscendC::PipeBarrier<PIPE_V>();", mistake}}, Seed::fixed);
    if (verdict.status != status || !base::contains(verdict.message, words)) {
      throw base::Error("expected {} with '{}', but got {}", name_of(status), words, base::trim(feedback(verdict)));
    }
    return fmt::format("reported as {}, and the card is well afterwards", name_of(status));
  }

  DoctorReport& report_;
  Machine& machine_;
  int device_;
  std::stop_token stop_;
  std::string name_ = fmt::format("npu {}", device_);
  std::optional<Verdict> timed_;
};

}  // namespace

void check_cards(DoctorReport& report) {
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

void check_device(DoctorReport& report, Machine& machine, int device, bool with_fault, const std::stop_token& stop) {
  DeviceChecks checks(report, machine, device, stop);
  const bool is_card = machine.backend().has_real_cards();
  if (is_card && !checks.check_health()) return;
  checks.check_users();
  checks.check_layouts();
  checks.check_triton();
  if (is_card) checks.check_timing();
  if (is_card && with_fault) checks.check_faults();
}

}  // namespace opsmith::daemon
