#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/candidates/candidate.hpp"
#include "sandbox/emulator/kernel_search.hpp"
#include "sandbox/execution/cache.hpp"
#include "sandbox/execution/execution_context.hpp"

namespace opsmith::sandbox {

/// clang, run in jails against the emulator's headers and the user's PyTorch, with every product cached by content.
class EmulatorToolchain {
 public:
  /// Throws if there is no clang.
  explicit EmulatorToolchain(const ExecutionContext& execution);

  /// One source, with the files that it may include.
  struct Unit {
    std::string source;
    Candidate files;
    std::vector<std::string> include_folders;
    std::vector<std::string> definitions{};
  };

  /// Which of a kernel object's symbols other objects see. The device compiler inlines every inline function, so two
  /// sources may each have a class of the same name. Several builds of one source must share nothing.
  enum class Sharing { everything, no_inline_functions, nothing };

  /// These throw a Rejection with the compiler's words. The product is `object.o`, or `module.so`, in the entry.
  std::vector<KernelDefinition> list_kernels(const Unit& unit, const std::stop_token& stop) const;
  Cache::Entry compile_kernel(const Unit& unit, Sharing sharing, const std::stop_token& stop);
  /// For a unit that uses PyTorch. Kernels in it are not optimised, since the precompiled header is not.
  Cache::Entry compile_host(const Unit& unit, bool has_kernels, const std::stop_token& stop);
  Cache::Entry compile_operator_host(const Unit& unit, const std::stop_token& stop);
  /// Runs an operator project's host. The products are a `.prelude` file for each variant of each operator.
  Cache::Entry describe_operators(const std::vector<Cache::Entry>& hosts, const std::stop_token& stop);
  Cache::Entry link(const std::vector<Cache::Entry>& objects, const std::stop_token& stop);

  const fs::path& compiler() const { return clang_; }
  /// How this Python's extension modules' file names end.
  std::string module_suffix(const std::stop_token& stop) { return torch(stop).suffix; }
  /// The folder that holds the `npu` device's extension module.
  fs::path device_module_folder(const std::stop_token& stop) { return torch(stop).device_module.path; }

 private:
  using Flags = std::vector<std::string>;

  /// `device` adds the device compiler's rules, and `explaining` only its notes on unknown names. `host` is like
  /// that, but for a source that may launch no kernel.
  enum class Driver { plain, explaining, host, device };

  /// What depends on the user's PyTorch, and so is built on first use.
  struct TorchSupport {
    Flags compile;
    Flags link;
    std::string suffix;
    Cache::Entry precompiled;
    Cache::Entry device_module;
  };

  const TorchSupport& torch(const std::stop_token& stop);
  TorchSupport build_torch_support(const std::stop_token& stop) const;
  Cache::Entry compile(Driver driver, const Unit& unit, Flags flags, const std::vector<fs::path>& readable,
                       const std::stop_token& stop) const;
  Outcome clang(const Flags& flags, const fs::path& folder, std::vector<fs::path> readable, const std::stop_token& stop,
                Driver driver = Driver::plain) const;
  Outcome run(const Flags& command, const fs::path& folder, std::vector<fs::path> readable,
              const std::stop_token& stop) const;

  const ExecutionContext& execution_;
  fs::path emulator_;
  fs::path clang_;
  std::string compiler_identity_;  ///< Of clang and PyTorch.
  std::string identity_;           ///< Of those, and the emulator.
  Cache support_cache_;
  Cache object_cache_;
  base::Slots torch_guard_{1};
  std::optional<TorchSupport> torch_;
};

}  // namespace opsmith::sandbox
