#pragma once

#include "sandbox/candidates/layout.hpp"
#include "sandbox/emulator/toolchain.hpp"
#include "sandbox/execution/backend.hpp"

namespace opsmith::sandbox {

/// Builds a candidate of any layout for the emulator.
class EmulatorBuilder {
 public:
  /// Throws if there is no clang.
  explicit EmulatorBuilder(const ExecutionContext& execution) : toolchain_(execution) {}

  /// Does what Backend::build promises. An RTC candidate is compiled by a worker of `backend`.
  void build(Backend& backend, const Candidate& candidate, const fs::path& tree, const std::stop_token& stop);

  EmulatorToolchain& toolchain() { return toolchain_; }

 private:
  std::vector<Cache::Entry> compile_kernels(const Candidate& sources, const Layout& layout,
                                            const std::stop_token& stop);
  /// An operator project's hosts, and its kernels in each variant that those declare.
  std::vector<Cache::Entry> compile_operators(const Candidate& sources, const Layout& layout,
                                              const std::stop_token& stop);
  /// Adds the `aclrtlaunch_<kernel>` functions and their headers, if the candidate speaks of any.
  Candidate with_launch_stubs(Candidate sources, const Layout& layout, const std::stop_token& stop) const;

  EmulatorToolchain toolchain_;
};

}  // namespace opsmith::sandbox
