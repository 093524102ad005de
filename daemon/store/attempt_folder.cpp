#include "daemon/store/attempt_folder.hpp"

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

/// The two may be on different disks. `to` appears whole or not at all, and `from` may stay.
void rename_or_copy(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  std::error_code is_on_another_disk;
  fs::rename(from, to, is_on_another_disk);
  if (!is_on_another_disk) return;
  const fs::path copy = to.native() + ".copy";
  base::remove_tree(copy);
  try {
    copy_agents_tree(from, copy);
  } catch (const fs::filesystem_error&) {
    base::remove_tree(copy);
    throw;
  }
  fs::rename(copy, to);
}

// At every step of a move, either the place in the store leads to the whole attempt, or this folder has it.
fs::path in_transit(const fs::path& in_store) {
  return in_store.native() + ".partial";
}

/// Ends a move to or from the store, also one that a kill cut short.
void settle_move(const fs::path& in_store) {
  if (fs::exists(in_store)) return base::remove_tree(in_transit(in_store));
  if (!fs::exists(in_transit(in_store))) return;
  fs::remove(in_store);
  fs::rename(in_transit(in_store), in_store);
}

void bring_back(const fs::path& link) {
  const fs::path elsewhere = fs::read_symlink(link);
  if (fs::exists(elsewhere)) rename_or_copy(elsewhere, in_transit(link));
  fs::remove(link);
  settle_move(link);
  base::remove_tree(elsewhere);
}

}  // namespace

AttemptFolder::AttemptFolder(fs::path in_store, fs::path at_work)
    : in_store_(std::move(in_store)), at_work_(std::move(at_work)) {
  settle_move(in_store_);
  if (fs::is_symlink(in_store_)) {
    if (fs::read_symlink(in_store_) == at_work_) return;
    bring_back(in_store_);
  }
  if (at_work_ == in_store_) return;
  base::remove_tree(at_work_);  // What is there may be of an earlier output folder of the same name.
  const bool has_work = fs::exists(in_store_);
  if (has_work) fs::rename(in_store_, in_transit(in_store_));
  fs::create_directories(in_store_.parent_path());
  fs::create_directory_symlink(at_work_, in_store_);
  if (has_work) rename_or_copy(in_transit(in_store_), at_work_);
  settle_move(in_store_);
}

AttemptFolder::~AttemptFolder() {
  try {
    if (at_work_ != in_store_) bring_back(in_store_);
  } catch (const std::exception&) {
    return;  // The results are in the store, and the link leads to the rest.
  }
}

}  // namespace opsmith::daemon
