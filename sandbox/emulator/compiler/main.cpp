// kernelc [--host] CLANG ARGUMENT...
//
// Runs clang on AscendC source, as a stand-in for the device compiler: it also refuses what only that one refuses, and
// explains names that are not found. The arguments are clang's, for one source file and with an `-o`.
// It makes the kernels count their scalar work for the cost model. With --host it neither refuses nor counts.
// A source that depends on the kind of core is built once for each.
// Beside an object file it leaves OUTPUT.device, which lists the device functions that it defines (D) and lacks (U).
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "sandbox/emulator/acl/scratch_folder.hpp"
#include "sandbox/emulator/compiler/api_names.hpp"
#include "sandbox/emulator/compiler/core_builds.hpp"
#include "sandbox/emulator/compiler/device_rules.hpp"
#include "sandbox/emulator/compiler/lines.hpp"
#include "sandbox/emulator/compiler/mixed_kernels.hpp"
#include "sandbox/emulator/compiler/scalar_counts.hpp"

namespace opsmith::emulator {
namespace {

using Words = std::vector<std::string>;

// Not through Boost.Process: kernelc is also built for older systems, with only the standard library.
class Clang {
 public:
  Clang(Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    const int error = posix_spawnp(&child_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    pipe_ = ends[0];
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);
  }
  Clang(const Clang&) = delete;
  Clang& operator=(const Clang&) = delete;

  ~Clang() {
    if (child_ > 0 && kill(child_, SIGKILL) == 0) waitpid(child_, nullptr, 0);
    close(pipe_);
  }

  // Whether it succeeded. If a signal ended it, the same ends this process, whose caller then knows the cause.
  bool finish() {
    char chunk[1 << 16];
    for (ssize_t count = 0; (count = read(pipe_, chunk, sizeof chunk)) > 0;) output.append(chunk, count);
    int status = 0;
    if (waitpid(std::exchange(child_, 0), &status, 0) < 0)
      throw std::system_error(errno, std::generic_category(), "cannot wait for clang");
    if (WIFSIGNALED(status)) std::raise(WTERMSIG(status));
    return status == 0;
  }

  std::string output;

 private:
  pid_t child_ = 0;
  int pipe_ = -1;
};

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Each of these gives the errors, in clang's form, or nothing if there are none.
class Compiler {
 public:
  Compiler(const Words& command, bool is_for_device, const std::string& headers)
      : command_(command + Words{"-idirafter", fs::path(headers).replace_filename("header_aliases")}),
        is_for_device_(is_for_device),
        headers_(headers) {}

  std::string compile(const std::string& output) {
    // A source may test the kind of core before it includes anything.
    std::string errors = compile_with({"-include", headers_ + "/ascendc/core_kind.hpp"},
                                      is_for_device_ ? optimised_text_in("kernel.ll") : Words());
    const bool needs_both =
        errors.empty() ? may_hide_cube_work_ : contains(errors, "attempt to use a poisoned identifier");
    if (needs_both) {
      errors = compile_for_each_core();
    } else if (errors.empty() && is_for_device_) {
      folder_.write("kernel.ll", declare_mixed_kernels(folder_.read("kernel.ll")));
      errors = assemble({"kernel.ll"});
    }
    return errors.empty() && is_for_device_ ? list_device_symbols(output) : errors;
  }

 private:
  // Always the same flags, so that a kernel's counts depend on neither its layout nor this machine's vector registers.
  Words optimised_text_in(const char* name) const {
    return {"-O2",
            "-fno-vectorize",
            "-fno-slp-vectorize",
            "-fno-unroll-loops",
            "-mllvm",
            "-disable-loop-idiom-all",
            "-gline-tables-only",
            "-fdebug-compilation-dir",
            ".",
            "-Xclang",
            "-fno-validate-pch",  // which was made without -O2
            "-S",
            "-emit-llvm",
            "-o",
            folder_.path() / name};
  }

  // Runs the command, with these optimised modules in place of its source.
  std::string assemble(const Words& names) const {
    Words modules{"-x", "ir"};
    std::string source;
    for (const std::string& name : names) {
      const std::string text = folder_.read(name);
      source = source_of(text);
      modules.push_back(folder_.write(name, is_for_device_ ? count_scalar_work(text, headers_) : text));
    }
    Words command;
    for (const std::string& word : command_) {
      if (word == source) {
        command = std::move(command) + modules + Words{"-x", "none"};
      } else {
        command = std::move(command) + (word == "-c" && names.size() > 1 ? Words{"-r", "-nostdlib"} : Words{word});
      }
    }
    Clang link(command, {"-w", "-O2", "-Xclang", "-disable-llvm-passes"});
    if (link.finish()) return "";
    return (names.size() > 1 ? "error: the builds for cube and vector cores do not link\n" : "") + link.output;
  }

  // Or the linker would take a host function of the same name.
  std::string list_device_symbols(const std::string& output) const {
    if (std::ranges::count(command_, "-c") == 0) {
      return symbols_.undefined.empty()
                 ? ""
                 : "error: undefined symbol: " + *symbols_.undefined.begin() + ", which is declared __aicore__\n";
    }
    std::ofstream list(output + ".device");
    for (const std::string& symbol : symbols_.defined) list << 'D' << symbol << '\n';
    for (const std::string& symbol : symbols_.undefined) list << 'U' << symbol << '\n';
    if (!list.flush()) throw std::system_error(errno, std::generic_category(), "cannot write " + output + ".device");
    return {};
  }

  std::string compile_with(const Words& flags, const Words& output_flags) {
    Words to_text =
        command_ + flags + Words{"-DOPSMITH_DEVICE_CHECK",  "-w", "-O0", "-S", "-emit-llvm", "-gline-tables-only",
                                 "-fdebug-compilation-dir", ".",  "-o",  "-"};
    // So that fabsf stays a call. A precompiled header forbids the flag.
    if (std::ranges::count(command_, "-include-pch") == 0) to_text.emplace_back("-fno-builtin");
    Clang build(command_ + flags, output_flags);
    std::optional<Clang> strict;
    if (is_for_device_) strict.emplace(to_text, Words{"-DOPSMITH_ADDRESS_SPACES", "-ferror-limit=0"});
    if (!build.finish())
      return build.output.empty() ? "error: clang failed\n" : explain_names(build.output, headers_, !is_for_device_);
    if (!strict) return {};
    if (strict->finish()) return check(strict->output, "");
    // Address spaces also upset host code, and half, which is a class here. So they are left out, and some errors kept.
    Clang lenient(to_text, {});
    return lenient.finish() ? check(lenient.output, strict->output) : lenient.output;
  }

  std::string check(std::string_view module, std::string_view address_space_errors) {
    may_hide_cube_work_ = may_hide_cube_work(module);
    return check_device_code(module, address_space_errors, headers_, symbols_);
  }

  std::string compile_for_each_core() {
    const auto build = [&](const char* name, const Words& flags) {
      return compile_with(flags, optimised_text_in(name) + Words{"-Xclang", "-disable-llvm-passes"});
    };
    std::string errors = build("vector.ll", {"-DOPSMITH_CORE_KIND=AIV", "-D__DAV_C220_VEC__", "-D__DAV_VEC__"});
    if (errors.empty()) errors = build("cube.ll", {"-DOPSMITH_CORE_KIND=AIC", "-D__DAV_C220_CUBE__", "-D__DAV_CUBE__"});
    if (!errors.empty()) return errors;

    const CoreBuilds joined = join_builds(declare_mixed_kernels(folder_.read("vector.ll")), folder_.read("cube.ll"));
    const auto optimise = [&](const char* name, const std::string& text) {
      return Clang({command_[0], "-w", "-fPIC", "-x", "ir", folder_.write(std::string("joined-") + name, text)},
                   optimised_text_in(name));
    };
    Clang vector = optimise("vector.ll", joined.vector);
    Clang cube = optimise("cube.ll", joined.cube);
    if (!vector.finish() || !cube.finish())
      return "error: the builds for cube and vector cores do not join\n" + vector.output + cube.output;
    return assemble({"vector.ll", "cube.ll"});
  }

  Words command_;
  bool is_for_device_;
  std::string headers_;
  bool may_hide_cube_work_ = false;
  DeviceSymbols symbols_;
  ScratchFolder folder_;
};

}  // namespace
}  // namespace opsmith::emulator

int main(int count, char** arguments) {
  namespace fs = std::filesystem;
  const bool is_for_host = count > 1 && std::string_view(arguments[1]) == "--host";
  const std::vector<std::string> command(arguments + (is_for_host ? 2 : 1), arguments + count);
  const auto output = std::ranges::find(command, "-o");
  if (command.end() - output < 2) {
    std::fputs("usage: kernelc [--host] CLANG ARGUMENT... -o OUTPUT\n", stderr);
    return 2;
  }
  try {
    const fs::path headers = fs::canonical("/proc/self/exe").parent_path().parent_path() / "include";
    const std::string errors = opsmith::emulator::Compiler(command, !is_for_host, headers).compile(output[1]);
    if (errors.empty()) return 0;
    std::fputs(errors.c_str(), stderr);
    if (fs::is_regular_file(output[1])) fs::remove(output[1]);
    return 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernelc: %s\n", error.what());
    return 2;
  }
}
