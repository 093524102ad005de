#include "sandbox/cann/build_jail.hpp"

#include "base/text.hpp"
#include "sandbox/candidates/build_steps.hpp"
#include "sandbox/candidates/compile_errors.hpp"

namespace opsmith::sandbox {

Outcome run_build_tool(const ExecutionContext& execution, const Toolkit& toolkit,
                       const std::vector<std::string>& arguments, const fs::path& folder, const std::stop_token& stop) {
  Environment environment = execution.python.environment();
  // The toolkit's build scripts call python3, and need the user's packages.
  environment["PATH"] = execution.python.executable().parent_path();
  Access access{.readable = toolkit.folders, .writable = {folder}};
  for (const fs::path& tool : {fs::path(arguments.at(0)), toolkit.program("g++")}) {
    access.readable.insert(access.readable.end(), {tool, fs::canonical(tool)});
    // Not its whole prefix, which may be a home folder.
    for (const char* part : {"bin", "include", "lib", "lib64", "libexec", "share"}) {
      const fs::path beside = fs::canonical(tool).parent_path().parent_path() / part;
      if (fs::is_directory(beside) && !beside.native().ends_with("/.local/share")) access.readable.push_back(beside);
    }
  }
  execution.jail->stage(access.readable, Staged::for_this_run);  // CMake remembers its tools' paths.
  const Command command{arguments, toolkit.added_to(environment), folder};
  constexpr int kMostRuns = 3;
  for (int runs = 1;; ++runs) {
    Outcome outcome = execution.run_on_a_core(command, access, kBuildTimeLimit, stop);
    const bool has_failed = outcome.end == Outcome::End::exited && outcome.code != 0;
    if (!has_failed || !blames_a_killed_child(outcome.output) || runs == kMostRuns) return outcome;
  }
}

void require_configured(const Outcome& outcome) {
  if (!outcome.succeeded())
    throw base::Error("CMake cannot set up a build with this toolkit:\n{}", base::clip(outcome.output, 3 * base::kKiB));
}

}  // namespace opsmith::sandbox
