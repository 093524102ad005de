#include "sandbox/candidates/rtc_build.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/build_steps.hpp"
#include "sandbox/candidates/compile_errors.hpp"
#include "sandbox/candidates/layout.hpp"

namespace opsmith::sandbox {
namespace {

/// The worker's exit statuses when the compiler refused the source. Any other is the machine's fault.
constexpr int kDoesNotCompile = 3;
constexpr int kToolkitIsOld = 4;

}  // namespace

void add_rtc_launcher(Candidate& candidate, const Installation& installation) {
  if (read_layout(candidate).kind != LayoutKind::rtc) return;
  candidate[kRtcLauncher] = base::read_file(installation.resources / "rtc" / kRtcLauncher);
}

void build_rtc(Backend& backend, const Candidate& candidate, const fs::path& tree, const std::stop_token& stop) {
  write_candidate(candidate, tree);
  const fs::path products = tree / "kernel" / "build";
  fs::create_directory(products);
  const Outcome outcome = backend.run_worker(Backend::kNoDevice, "rtc_build", {tree},
                                             {.readable = {tree}, .writable = {products}}, kBuildTimeLimit, stop);
  if (outcome.end == Outcome::End::exited && outcome.code == kToolkitIsOld)
    throw OldToolkit(Status::compile_error, outcome.output);
  if (outcome.end == Outcome::End::exited && outcome.code != 0 && outcome.code != kDoesNotCompile) {
    throw base::Error("runtime compilation does not work here:\n{}", base::clip(outcome.output, 3 * base::kKiB));
  }
  reject_unless_built(outcome, "kernel/kernel.asc", tree);
}

}  // namespace opsmith::sandbox
