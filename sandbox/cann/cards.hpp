#pragma once

#include <optional>
#include <vector>

#include "base/files.hpp"
#include "sandbox/cann/npu_smi.hpp"

namespace opsmith::sandbox {

struct Card {
  int id = 0;           ///< As the runtime and the flags count: from 0, over the cards that this container has.
  int physical_id = 0;  ///< As the driver and npu-smi count.
  fs::path node;
};

/// `/`, or OPSMITH_ASCEND_ROOT: where `dev/` and the driver's files are looked for.
fs::path ascend_root();

/// The cards that have a device node and are not hidden from us, in order. Opens none, since that would claim it for
/// our mount namespace.
std::vector<Card> find_cards();

/// The driver's nodes that any use of a card needs.
std::vector<fs::path> shared_device_nodes();
/// The driver's libraries and descriptions.
std::vector<fs::path> driver_files();

/// What `npu-smi info` says of a card now. Nothing if it is missing or fails, as it often does in containers.
std::optional<ChipStatus> query_card(const Card& card);

}  // namespace opsmith::sandbox
