#include "trajectories/export/export_folder.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace opsmith::trajectories {
namespace {

constexpr std::string_view kStagingPrefix = ".partial-";
constexpr const char* kExportLock = ".lock";

std::vector<fs::path> entries_of(const fs::path& folder) {
  return {fs::directory_iterator(folder), {}};
}

}  // namespace

ExportFolder::ExportFolder(const fs::path& path) : path_(path) {
  std::error_code failure;
  is_new_ = fs::create_directories(path, failure);
  if (failure) throw base::Error("--to {}: {}; give a folder that you can write to", path.native(), failure.message());
  // Each export locks a file of its own, since a lock on the folder itself does not work on NFS.
  lock_ = base::FileLock::acquire(staging_.emplace(path, kStagingPrefix).path() / kExportLock, {});
  for (const fs::path& entry : entries_of(path)) {
    if (!entry.filename().native().starts_with(kStagingPrefix) || entry == staging_->path()) continue;
    if (fs::exists(entry / kExportLock, failure) && !base::FileLock::try_acquire(entry / kExportLock))
      throw base::Error("--to {}: another export is writing there", path.native());
    base::remove_tree(entry);
  }
  require_only_exports();
  base::write_file(staging_->path() / kStampFile, fmt::format("{}\n{}\n{}\n", kStampFile, kManifestFile, kToolsFile));
}

ExportFolder::~ExportFolder() {
  open_.clear();
  lock_.reset();
  staging_.reset();
  std::error_code is_not_empty;
  if (is_new_) fs::remove(path_, is_not_empty);
}

void ExportFolder::require_only_exports() const {
  std::set<std::string> ours;
  if (fs::exists(path_ / kStampFile)) {
    ours = files_in_manifest(path_);
    for (const std::string& name : base::split(base::read_file(path_ / kStampFile), '\n')) ours.insert(name);
  }
  for (fs::recursive_directory_iterator entry(path_), end; entry != end; ++entry) {
    const std::string name = entry->path().lexically_relative(path_);
    if (staging_ && entry->path() == staging_->path()) entry.disable_recursion_pending();
    if ((entry->is_directory() && !entry->is_symlink()) || ours.contains(name)) continue;
    throw base::Error("--to {} holds {}, which no export wrote; give a new or empty folder", path_.native(), name);
  }
}

void ExportFolder::list(const std::string& name, size_t line, const OrderedJson& about) {
  OrderedJson entry{{"file", name}, {"line", line}};
  entry.update(about);
  open_.try_emplace(kManifestFile, staging_->path() / kManifestFile).first->second.add(base::dump(entry));
  ++count_;
}

void ExportFolder::add_file(const std::string& name, std::string_view content, const OrderedJson& about) {
  if (fs::exists(staging_->path() / name)) throw base::Error("two samples are named {}", name);
  base::write_file(staging_->path() / name, content);
  list(name, 0, about);
}

void ExportFolder::add_line(const std::string& name, std::string_view line, const OrderedJson& about) {
  list(name, open_.try_emplace(name, staging_->path() / name).first->second.add(line), about);
}

void ExportFolder::close_lines(const std::string& name) {
  open_.at(name).close();
  open_.erase(name);
}

void ExportFolder::add_side_file(const std::string& name, std::string_view content) const {
  base::write_file(staging_->path() / name, content);
  base::append_file(staging_->path() / kStampFile, name + '\n');
}

std::string ExportFolder::add_tools(const std::string& tools) {
  if (tools == "[]") return "";
  const auto [entry, is_new] = tool_ids_.try_emplace(std::hash<std::string>()(tools));
  if (!is_new) return entry->second;
  entry->second = base::digest({tools}).substr(0, 16);
  open_.try_emplace(kToolsFile, staging_->path() / kToolsFile).first->second.add(tools_entry(entry->second, tools));
  return entry->second;
}

void ExportFolder::commit() {
  for (auto& [name, lines] : open_) lines.close();
  require_only_exports();
  for (const fs::path& old : entries_of(path_)) {
    // The list of what may be removed goes last.
    if (old != staging_->path() && old.filename() != kStampFile && old.filename() != kManifestFile) fs::remove_all(old);
  }
  std::vector<fs::path> made = entries_of(staging_->path());
  std::erase(made, staging_->path() / kExportLock);
  std::ranges::partition(
      made, [](const fs::path& entry) { return entry.filename() == kStampFile || entry.filename() == kManifestFile; });
  for (const fs::path& entry : made) fs::rename(entry, path_ / entry.filename());
}

}  // namespace opsmith::trajectories
