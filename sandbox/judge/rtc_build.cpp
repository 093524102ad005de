#include "sandbox/judge/rtc_build.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/judge/layout.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kLauncher = "ascend_rtc.py";
constexpr int kNoDevice = -1;
constexpr std::chrono::seconds kBuildTimeLimit(900);
/// The worker's exit status when the compiler refused the source. Any other is the machine's fault.
constexpr int kDoesNotCompile = 3;

}  // namespace

void add_rtc_launcher(Candidate& candidate, const Installation& installation) {
  if (read_layout(candidate).kind != LayoutKind::rtc) return;
  candidate[kLauncher] = base::read_file(installation.resources / "rtc" / kLauncher);
}

void build_rtc(Backend& backend, const Candidate& candidate, const fs::path& tree, const std::stop_token& stop) {
  write_candidate(candidate, tree);
  const fs::path products = tree / "kernel" / "build";
  fs::create_directory(products);
  const Outcome outcome = backend.run_worker(kNoDevice, "rtc_build", {tree},
                                             {.readable = {tree}, .writable = {products}}, kBuildTimeLimit, stop);
  if (outcome.succeeded()) return;
  const std::string log = base::replace_all(outcome.output, tree.native() + '/', "");
  if (base::contains(log, "No space left on device")) throw base::Error("the disk is full");
  if (outcome.end != Outcome::End::exited) {
    throw Rejection(Status::compile_error, fmt::format("the compiler {}\n{}", outcome.describe_end(), log));
  }
  if (outcome.code == kDoesNotCompile) throw Rejection(Status::compile_error, log);
  throw base::Error("runtime compilation does not work here:\n{}", base::clip(log, 3 * base::kKiB));
}

}  // namespace opsmith::sandbox
