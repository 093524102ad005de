#include "daemon/campaign/attempt_folder.hpp"

namespace opsmith::daemon {
namespace {

// An agent chose the content, so no link is followed, and pipes and sockets are left behind.
void copy_agents_tree(const fs::path& from, const fs::path& to) {
  const fs::file_status status = fs::symlink_status(from);
  if (fs::is_symlink(status)) return fs::copy_symlink(from, to);
  if (fs::is_regular_file(status)) {
    fs::copy_file(from, to);
    fs::permissions(to, status.permissions() & fs::perms::all);
  }
  if (!fs::is_directory(status)) return;
  fs::create_directory(to, from);
  for (const fs::directory_entry& entry : fs::directory_iterator(from))
    copy_agents_tree(entry.path(), to / entry.path().filename());
}

/// Replaces `to`. The two may be on different disks.
void move_attempt(const fs::path& from, const fs::path& to) {
  const fs::path partial = to.native() + ".partial";
  base::remove_tree(partial);
  fs::create_directories(to.parent_path());
  std::error_code is_on_another_disk;
  fs::rename(from, partial, is_on_another_disk);
  try {
    if (is_on_another_disk) copy_agents_tree(from, partial);
  } catch (const fs::filesystem_error&) {
    base::remove_tree(partial);
    throw;
  }
  base::remove_tree(to);
  fs::rename(partial, to);
  base::remove_tree(from);
}

void bring_back(const fs::path& link) {
  const fs::path elsewhere = fs::read_symlink(link);
  fs::exists(elsewhere) ? move_attempt(elsewhere, link) : void(fs::remove(link));
}

}  // namespace

AttemptFolder::AttemptFolder(fs::path in_store, fs::path at_work)
    : in_store_(std::move(in_store)), at_work_(std::move(at_work)) {
  if (fs::is_symlink(in_store_)) {
    if (fs::read_symlink(in_store_) == at_work_) return;
    bring_back(in_store_);
  }
  if (at_work_ == in_store_) return;
  // What is there may be of an earlier output folder of the same name.
  fs::exists(in_store_) ? move_attempt(in_store_, at_work_) : base::remove_tree(at_work_);
  fs::create_directories(in_store_.parent_path());
  fs::create_directory_symlink(at_work_, in_store_);
}

AttemptFolder::~AttemptFolder() {
  try {
    if (at_work_ != in_store_) bring_back(in_store_);
  } catch (const std::exception&) {
    return;  // The results are in the store, and the link leads to the rest.
  }
}

}  // namespace opsmith::daemon
