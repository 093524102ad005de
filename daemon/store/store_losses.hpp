#pragma once

#include "daemon/store/store.hpp"

namespace opsmith::daemon {

inline constexpr const char* kRecordingFile = "recording.db";

/// What one of a store's two databases lacks of the other's attempts, in words for the user. Empty for nothing.
struct StoreLosses {
  std::string of_state;
  std::string of_recording;
};

/// Whether recording.db is missing or emptied. Ask before it is opened.
bool lacks_recording(const fs::path& store_folder);

/// Makes it safe to go on with what is left: no id is given twice, and no attempt goes on in another's conversation,
/// or in one whose start is lost. Under the folder's lock.
StoreLosses mend_losses(const fs::path& store_folder, Store& store, trajectories::Recording& recording,
                        bool lacked_recording);

}  // namespace opsmith::daemon
