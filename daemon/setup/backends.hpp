#pragma once

#include "sandbox/cann/toolkit.hpp"
#include "sandbox/execution/backend.hpp"
#include "sandbox/execution/execution_context.hpp"

namespace opsmith::daemon {

struct BackendType {
  struct Parts {
    sandbox::ExecutionContext& execution;
    const std::optional<sandbox::Toolkit>& toolkit;  ///< Only if it `uses_cards`.
    std::string soc;                                 ///< Empty for its default.
    fs::path device_locks;
  };

  const char* name;
  /// Whether it needs the vendor's toolkit and real cards, and so measures speed.
  bool uses_cards;
  std::unique_ptr<sandbox::Backend> (*make)(const Parts&);
};

std::vector<std::string> backend_names();
/// Throws if there is none of that name.
const BackendType& find_backend(const std::string& name);
/// The one of that name or, for "auto", the first that can run here. With a cluster the cards are elsewhere, and the
/// toolkit is enough. Throws if the one that is named cannot run.
const BackendType& choose_backend(const std::string& name, bool has_cluster);

}  // namespace opsmith::daemon
