#include "daemon/setup/backends.hpp"

#include <array>

#include "sandbox/cann/backend.hpp"
#include "sandbox/cann/cards.hpp"
#include "sandbox/emulator/backend.hpp"

namespace opsmith::daemon {
namespace {

/// In the order in which `--backend auto` tries them.
constexpr auto kBackends = std::to_array<BackendType>({
    {"cann", true,
     [](const BackendType::Parts& it) { return sandbox::make_cann_backend(it.execution, *it.toolkit, it.soc); }},
    {"emulator", false,
     [](const BackendType::Parts& it) {
       return sandbox::make_emulator_backend(it.execution, it.soc, it.device_locks);
     }},
});

bool has_toolkit() try {
  sandbox::Toolkit::find();
  return true;
} catch (const base::Error&) {
  return false;
}

}  // namespace

std::vector<std::string> backend_names() {
  std::vector<std::string> names(kBackends.size());
  std::ranges::transform(kBackends, names.begin(), &BackendType::name);
  return names;
}

const BackendType& find_backend(const std::string& name) {
  const auto* const found = std::ranges::find(kBackends, name, &BackendType::name);
  if (found == kBackends.end()) throw base::Error("there is no backend '{}'", name);
  return *found;
}

const BackendType& choose_backend(const std::string& name, bool has_cluster) {
  const bool has_cards = !sandbox::find_cards().empty();
  if (name == "auto") {
    return *std::ranges::find_if(kBackends, [&](const BackendType& type) {
      return !type.uses_cards || has_cards || (has_cluster && has_toolkit());
    });
  }
  const BackendType& type = find_backend(name);
  if (type.uses_cards && !has_cards && !has_cluster) {
    throw base::Error(
        "--backend {}: there is no /dev/davinci<N>; give the container its cards, or use --backend emulator", name);
  }
  return type;
}

}  // namespace opsmith::daemon
