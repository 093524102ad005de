#pragma once

#include <cstdint>

namespace opsmith::sandbox::keeper {

/// What the keeper sends up its control socket when the jail is empty. No report means that the jail never started.
struct Report {
  enum class Kind : int32_t {
    exited,
    signalled,
    not_started,
    out_of_memory,
    too_many_processes,
    stopped,
    out_of_disk,
    killed
  };

  Kind kind;
  int32_t code;  ///< The exit status or the signal; an errno; the disk limit, or the memory of the `killed`, in MiB.
};

}  // namespace opsmith::sandbox::keeper
