#pragma once

#include <vector>

#include "agents/providers/provider.hpp"
#include "base/files.hpp"

namespace opsmith::agents {

/// A working directory whose `.claude/` and scripts were written for the old batch script, and drive a card themselves.
struct HostedProject {
  fs::path folder;
  std::vector<fs::path> left_out;  ///< Such as the output and the benchmark, where they lie inside it.
  /// Where agents hold no card: the scripts that take the place of the project's own, and call `opsmith try`.
  fs::path replacements;

  /// Throws, before anything is copied, past 1 GiB or 100,000 files.
  void require_small() const;

  /// Makes an agent's private copy. It has no `.git`, no `.env`, no file that holds the provider's key, and no setting
  /// that would lead Claude Code past the gateway.
  void mirror_into(const fs::path& target, const Provider& provider) const;
};

}  // namespace opsmith::agents
