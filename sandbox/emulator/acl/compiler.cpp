#include "sandbox/emulator/acl/compiler.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iomanip>
#include <sstream>

#include "opsmith/kernel_entry.hpp"
#include "sandbox/emulator/acl/scratch_folder.hpp"
#include "sandbox/emulator/kernel_search.hpp"
#include "sandbox/emulator/launch_rewrite.hpp"

namespace opsmith::emulator {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// This library lies in lib64/ of the emulator's folder.
fs::path emulator_folder() {
  static const char kInThisLibrary = 0;
  Dl_info library{};
  if (dladdr(&kInThisLibrary, &library) == 0) throw std::runtime_error("libacl_rtc.so cannot find itself");
  return fs::canonical(library.dli_fname).parent_path().parent_path();
}

// `launcher` comes before clang on the command line. Not through Boost.Process: this is loaded into the user's Python,
// where it may use only the standard library, and must not fork that process's threads and memory.
bool run_clang(const Words& launcher, Words words, const fs::path& log) {
  const char* chosen = std::getenv("OPSMITH_CLANG");
  words = launcher + Words{chosen == nullptr ? "clang++" : chosen, "--driver-mode=g++"} + words;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot wait for " + words[0]);
  }
  return status == 0;
}

// Messages and faults then name the caller's file, not a temporary one.
std::string named(const std::string& name, const std::string& text) {
  std::ostringstream stream;
  stream << "\n#line 1 " << std::quoted(name) << '\n' << text << '\n';
  return stream.str();
}

std::string export_kernel(const std::string& name, const std::string& expression) {
  return "\nextern \"C\" const ::opsmith::emulator::KernelEntry " + (entry_prefix + name) + " =" +
         named(expression, "::opsmith::emulator::entry_of(&" + expression + ");");
}

std::string without(std::string text, const std::string& part) {
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at)) text.erase(at, part.size());
  return text;
}

}  // namespace

Compilation compile(const Sources& sources, const Words& options) {
  const fs::path emulator = emulator_folder();
  const ScratchFolder folder;
  const ScratchFolder headers;
  for (const auto& [name, text] : sources.headers) headers.write(name, named(name, sandbox::rewrite_launches(text)));
  std::string text = named(sources.name, sandbox::rewrite_launches(sources.text));
  const Words flags = Words{"-std=c++17",
                            "-O2",
                            "-fPIC",
                            "-fno-strict-aliasing",
                            "-w",
                            "-ferror-limit=40",
                            "-ftemplate-backtrace-limit=4",
                            "-fno-color-diagnostics"} +
                      Words{"-I", headers.path(), "-I", emulator / "include", "-include", "ascendc/cores.hpp"} +
                      options + Words{folder.write("source.cpp", text), "-o", folder.path() / "output"};
  const auto clang = [&](const Words& mode, const Words& more) {
    return run_clang(Words{emulator / "bin" / "kernelc"} + mode, flags + more, folder.path() / "log");
  };

  bool compiled = clang({"--host"}, sandbox::preprocess_flags);
  if (compiled) {
    text += "#include \"opsmith/kernel_entry.hpp\"\n";
    for (const sandbox::KernelDefinition& kernel : sandbox::find_kernels(folder.read("output"))) {
      if (kernel.has_c_linkage) text += export_kernel(kernel.name, kernel.scope.substr(2) + kernel.name);
    }
    for (const auto& [expression, lowered] : sources.lowered_names) text += export_kernel(lowered, expression);
    folder.write("source.cpp", text);
    // Bound within the binary, since a kernel may share its name with a function of the host's.
    compiled = clang({}, {"-shared", "-Wl,-Bsymbolic,--no-undefined", "-L", emulator, "-lopsmith_emulator"});
  }
  return {compiled ? folder.read("output") : "", without(folder.read("log"), emulator / "include" / "")};
}

}  // namespace opsmith::emulator
