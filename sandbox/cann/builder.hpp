#pragma once

#include <string>
#include <vector>

#include "sandbox/candidates/layout.hpp"
#include "sandbox/cann/toolkit.hpp"
#include "sandbox/execution/cache.hpp"
#include "sandbox/execution/execution_context.hpp"

namespace opsmith::sandbox {

/// Builds the compiled layouts with the vendor's tools, in jails that have no device. Products are cached by content.
class CannBuilder {
 public:
  CannBuilder(const ExecutionContext& execution, const Toolkit& toolkit, std::string soc);

  /// Throws if a build tool, or the headers of Python, PyTorch or torch_npu, are missing.
  void prepare(const std::stop_token& stop) const;

  /// Puts the extension module or library into `tree`. Throws a Rejection with the tools' words.
  void build(const Candidate& candidate, const Layout& layout, const fs::path& tree, const std::stop_token& stop) const;

  /// Puts into `tree` the library with which the worker holds torch_npu's task queue back.
  void add_queue_holder(const fs::path& tree, const std::stop_token& stop) const;

  /// Puts into `tree` the parts of triton-ascend's launcher that all kernels share, if this Python has triton-ascend.
  void add_triton_launcher(const fs::path& tree, const std::stop_token& stop) const;

 private:
  using Flags = std::vector<std::string>;

  struct TorchFlags {
    Flags compile;
    Flags link;
    std::string suffix;
  };

  TorchFlags torch_flags(const std::stop_token& stop) const;
  Cache::Entry build_queue_holder(const std::stop_token& stop) const;
  Cache::Entry build_asc(const Candidate& candidate, const Layout& layout, const TorchFlags& torch,
                         const std::stop_token& stop) const;
  /// The operators go into `tree`, and the product is the binding.
  Cache::Entry build_operator_project(const Candidate& candidate, const Layout& layout, const TorchFlags& torch,
                                      const fs::path& tree, const std::stop_token& stop) const;
  Cache::Entry build_with_cmake(const Candidate& candidate, const Layout& layout, const TorchFlags& torch,
                                const std::stop_token& stop) const;
  Cache::Entry compile_binding(const Candidate& unit, const Layout& layout, const Flags& flags,
                               const std::stop_token& stop) const;
  Cache::Entry cached(const std::string& step, const Candidate& files, const std::stop_token& stop,
                      const std::function<void(const fs::path&)>& make) const;
  Outcome run(const Flags& arguments, const fs::path& folder, const std::stop_token& stop) const;
  fs::path host_compiler() const;

  const ExecutionContext& execution_;
  const Toolkit& toolkit_;
  std::string soc_;
  fs::path sources_;  ///< Of what opsmith adds to a candidate's build.
  std::string identity_;
  Cache cache_;
};

}  // namespace opsmith::sandbox
