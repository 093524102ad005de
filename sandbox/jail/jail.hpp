#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sandbox/jail/process.hpp"

namespace opsmith::sandbox {

/// The port on a jail's own loopback address that leads to its `socket`.
inline constexpr uint16_t kBridgePort = 8099;

/// Three quarters of the machine's memory.
size_t default_memory_limit();

struct Limits {
  size_t memory_bytes = default_memory_limit();
  size_t processes = 512;
  size_t file_bytes = 64 * base::kGiB;
};

/// What a jailed command can reach, besides the read-only system. Paths are absolute, and the same inside and out.
struct Access {
  std::vector<fs::path> readable;
  std::vector<fs::path> writable;
  fs::path socket;  ///< The only way out, if any.
  Limits limits;
};

class Jail {
 public:
  virtual ~Jail() = default;

  virtual std::string name() const = 0;

  /// Returns when the command and all that it started are gone. PATH, HOME and the locale have defaults.
  /// Throws if the jail or the command cannot start.
  virtual Outcome run(const Command& command, const Access& access, const Supervision& supervision) const = 0;
};

/// Throws, with what to do about it, if bubblewrap does not work here. `secrets` stay hidden even where they lie
/// under a readable folder, apart from what a command is given inside them.
std::unique_ptr<Jail> make_bubblewrap_jail(const fs::path& keeper, const std::vector<fs::path>& secrets);

}  // namespace opsmith::sandbox
