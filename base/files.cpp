#include "base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace opsmith::base {
namespace {

Fd require_regular(Fd file, const fs::path& name) {
  struct stat status = {};
  if (!file || ::fstat(file.get(), &status) != 0) throw_errno("read", name.native());
  if (!S_ISREG(status.st_mode)) throw Error("{} is not a regular file", name.native());
  return file;
}

Fd open_for_writing(const fs::path& path, int flags) {
  std::error_code reported_by_open;
  fs::create_directories(path.parent_path(), reported_by_open);
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  if (!file) throw_errno("write", path.native());
  return file;
}

// NFS gives an exclusive lock only to a writer, and a shared one only to a reader. Elsewhere reading is enough, so
// users can share a lock whose file one of them made.
Fd open_for_locking(const fs::path& path) {
  constexpr int kFlags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  for (const int access : {O_RDWR, O_RDONLY}) {
    if (Fd file(::open(path.c_str(), access | kFlags)); file) return file;
    if (errno == ENOENT) break;
  }
  std::error_code reported_by_open;
  fs::create_directories(path.parent_path(), reported_by_open);
  Fd file(::open(path.c_str(), O_RDWR | O_CREAT | kFlags, 0666));
  struct stat status = {};
  if (!file || ::fstat(file.get(), &status) != 0) throw_errno("write", path.native());
  ::fchmod(file.get(), (status.st_mode & 0666) | 0644);
  return file;
}

void write_all(const Fd& file, const fs::path& name, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = ::write(file.get(), content.data(), content.size());
    if (written < 0 && errno != EINTR) throw_errno("write", name.native());
    if (written > 0) content.remove_prefix(static_cast<size_t>(written));
  }
}

void restore_permissions(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(folder, ignored))) return;
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    restore_permissions(entry->path());
  }
}

}  // namespace

std::string read_file(const fs::path& path, size_t limit) {
  return read_all(require_regular(Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)), path), path, limit);
}

std::string read_all(const Fd& file, const fs::path& name, size_t limit) {
  std::string content;
  std::array<char, 64 * kKiB> buffer;
  while (true) {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return content;
    if (count < 0 && errno != EINTR) throw_errno("read", name.native());
    if (count > 0) content.append(buffer.data(), static_cast<size_t>(count));
    if (content.size() > limit) throw Error("{} is larger than the limit of {} KiB", name.native(), limit / kKiB);
  }
}

Fd open_beneath(const fs::path& root, const fs::path& relative) {
  Fd current(::open(root.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY));
  for (const fs::path& part : relative) {
    if (!current) break;
    if (part == ".." || part.is_absolute()) throw Error("{} leaves its folder", relative.native());
    Fd next(::openat(current.get(), part.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (!next && errno == ELOOP) throw Error("{} is, or lies behind, a symbolic link", relative.native());
    current = std::move(next);
  }
  return require_regular(std::move(current), relative);
}

size_t size_of(const Fd& file) {
  struct stat status = {};
  if (::fstat(file.get(), &status) != 0) throw_errno("measure", "a file");
  return static_cast<size_t>(status.st_size);
}

void write_file(const fs::path& path, std::string_view content) {
  write_all(open_for_writing(path, O_TRUNC), path, content);
}

void append_file(const fs::path& path, std::string_view content) {
  write_all(open_for_writing(path, O_APPEND), path, content);
}

void write_atomically(const fs::path& path, std::string_view content) {
  const fs::path partial = path.parent_path() / (".partial-" + random_hex(8));
  try {
    const Fd file = open_for_writing(partial, O_EXCL);
    write_all(file, path, content);
    if (::fdatasync(file.get()) != 0 || ::rename(partial.c_str(), path.c_str()) != 0) {
      throw_errno("write", path.native());
    }
  } catch (...) {
    ::unlink(partial.c_str());
    throw;
  }
}

void remove_tree(const fs::path& path) noexcept {
  std::error_code failure;
  fs::remove_all(path, failure);
  if (!failure) return;
  restore_permissions(path);
  fs::remove_all(path, failure);
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const auto rest = std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first;
  return rest == folder.end() || rest->empty();
}

std::optional<fs::path> find_program(const std::string& name) {
  const bool has_folder = name.find('/') != std::string::npos;
  for (const std::string& folder : split(has_folder ? "." : environment_variable("PATH"), ':')) {
    fs::path path = fs::absolute(fs::path(folder.empty() ? "." : folder) / name).lexically_normal();
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

ScratchDir::ScratchDir(const fs::path& parent, std::string_view prefix) {
  std::error_code reported_by_mkdtemp;
  fs::create_directories(parent, reported_by_mkdtemp);
  std::string name = (parent / prefix).native() + "XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw_errno("make a folder in", parent.native());
  path_ = name;
}

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, Mode mode) {
  Fd file = open_for_locking(path);
  if (::flock(file.get(), (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return FileLock(std::move(file));
  if (errno == EBADF) throw Error("cannot lock {}: on NFS, that needs permission to write it", path.native());
  if (errno == ENOLCK || errno == ENOSYS) {
    throw Error("cannot lock {}: its file system gives no locks; mount it with them, or use a local folder",
                path.native());
  }
  if (errno != EWOULDBLOCK) throw_errno("lock", path.native());
  return std::nullopt;
}

FileLock FileLock::acquire(const fs::path& path, const std::stop_token& stop, Mode mode) {
  while (!stop.stop_requested()) {
    if (auto lock = try_acquire(path, mode)) return std::move(*lock);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw Stopped();
}

FileLock FileLock::acquire_in_turn(const fs::path& path, const std::stop_token& stop,
                                   const std::function<void()>& on_wait) {
  const fs::path queue = path.native() + ".next";
  std::optional<FileLock> next_in_line = try_acquire(queue);
  if (auto at_once = next_in_line ? try_acquire(path) : std::nullopt) return std::move(*at_once);
  if (on_wait) on_wait();
  if (!next_in_line) next_in_line = acquire(queue, stop);
  return acquire(path, stop);
}

}  // namespace opsmith::base
