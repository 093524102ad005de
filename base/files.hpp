#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace opsmith {
namespace fs = std::filesystem;
}

namespace opsmith::base {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;
inline constexpr size_t kGiB = 1024 * kMiB;

/// Reads a regular file. Throws if it is anything else, or larger than `limit`.
std::string read_file(const fs::path& path, size_t limit = 256 * kMiB);
std::string read_all(const Fd& file, const fs::path& name, size_t limit);

/// Opens a regular file under a folder that someone else can write to: follows no link and waits on no FIFO.
Fd open_beneath(const fs::path& root, const fs::path& relative);
size_t size_of(const Fd& file);

/// These three create missing parent folders.
void write_file(const fs::path& path, std::string_view content);
void append_file(const fs::path& path, std::string_view content);
/// A reader, or a crash, sees the old content or the new, never a part.
void write_atomically(const fs::path& path, std::string_view content);

/// Removes a tree even if its owner took the permissions off it. Never throws.
void remove_tree(const fs::path& path) noexcept;

/// Whether `path` is `folder` or lies under it, going by the names alone.
bool is_within(const fs::path& path, const fs::path& folder);

/// Searches PATH, unless the name has a slash. The result is absolute, with links kept.
std::optional<fs::path> find_program(const std::string& name);

/// A private folder that is removed with its owner.
class ScratchDir {
 public:
  explicit ScratchDir(const fs::path& parent, std::string_view prefix = "");
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;
  ~ScratchDir() { remove_tree(path_); }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// An advisory lock that the kernel releases when its holder dies.
class FileLock {
 public:
  enum class Mode { shared, exclusive };

  static std::optional<FileLock> try_acquire(const fs::path& path, Mode mode = Mode::exclusive);
  static FileLock acquire(const fs::path& path, const std::stop_token& stop, Mode mode = Mode::exclusive);
  /// Exclusive, and not at once again for a process that has just let go while another waits.
  static FileLock acquire_in_turn(const fs::path& path, const std::stop_token& stop,
                                  const std::function<void()>& on_wait = {});

  int descriptor() const { return file_.get(); }

 private:
  explicit FileLock(Fd file) : file_(std::move(file)) {}
  Fd file_;
};

}  // namespace opsmith::base
