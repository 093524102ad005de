#include <fmt/core.h>

#include "base/text.hpp"
#include "sandbox/candidates/layout_readers.hpp"

namespace opsmith::sandbox {

// One .asc file: with a registration it is compiled ahead, and without one at run time (RTC).
std::optional<Layout> read_asc_layout(const Candidate& candidate) {
  constexpr const char* kRtcSource = "kernel/kernel.asc";
  const std::vector<std::string> sources = files_in(candidate, "kernel", ".asc");
  if (sources.empty()) return std::nullopt;
  if (sources.size() > 1) {
    reject_layout(
        fmt::format("kernel/ may have one .asc file, but has {}; make the others headers", base::join(sources, ", ")));
  }
  if (registers_operators(candidate, sources[0])) return Layout{.kind = LayoutKind::asc, .kernels = sources};
  if (sources[0] != kRtcSource || base::contains(without_comments(candidate.at(kRtcSource)), "PYBIND11_MODULE")) {
    reject_layout(
        fmt::format("{} has no TORCH_LIBRARY block; register its operator with one, or keep only kernels in {} and "
                    "launch them from Python with ascend_rtc",
                    sources[0], kRtcSource));
  }
  return Layout{.kind = LayoutKind::rtc, .kernels = sources};
}

}  // namespace opsmith::sandbox
