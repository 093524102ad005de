#pragma once

#include "base/files.hpp"
#include "sandbox/candidates/candidate.hpp"

namespace opsmith::sandbox {

/// Where opsmith's own files are, in a build folder or an installed tree.
struct Installation {
  fs::path program;
  fs::path resources;

  /// Looks beside the running program. Throws if the resources are not there.
  static Installation locate();

  fs::path keeper() const { return resources / "opsmith-keeper"; }
  fs::path worker() const { return resources / "python" / "opsmith_worker"; }
  fs::path emulator() const { return resources / "emulator"; }
  fs::path default_profile() const { return resources / "profiles" / "default"; }
  fs::path hosted_prompts() const { return resources / "profiles" / "hosted"; }
  fs::path text_profile() const { return resources / "profiles" / "text"; }
  fs::path scripts_for_shared_cards() const { return resources / "profiles" / "shared_cards"; }
  /// The counterpart of one of AscendC's profiles.
  fs::path in_language(const fs::path& profile, Language language) const {
    return language == Language::triton ? resources / "profiles" / "triton" / profile.filename() : profile;
  }
  fs::path skills() const { return resources / "skills"; }
  fs::path skill_packs() const { return skills() / "packs"; }
  fs::path knowledge() const { return skills() / "knowledge"; }
  fs::path probes() const { return resources / "probes"; }
  /// The environment that the set-up script makes when no Python has PyTorch.
  fs::path private_python() const { return program.parent_path() / "python" / "bin" / "python3"; }
};

}  // namespace opsmith::sandbox
