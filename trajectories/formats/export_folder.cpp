#include "trajectories/formats/export_folder.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace opsmith::trajectories {
namespace {

constexpr std::string_view kStagingPrefix = ".partial-";
/// Names the side files, and shows that the folder is an export's.
constexpr const char* kStampFile = ".opsmith-export";
constexpr std::string_view kToolsKey = R"(, "tools": )";

template <typename Visit>
void for_each_entry(const fs::path& manifest, const Visit& visit) {
  if (!fs::exists(manifest)) return;
  LineReader lines(manifest);
  while (const auto line = lines.next())
    visit(base::parse_json(*line, fmt::format("{}:{}", manifest.native(), lines.number())), *line);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  return {fs::directory_iterator(folder), {}};
}

/// A copy may have lost the hidden stamp, and other tools write files of the manifest's name too.
bool has_our_manifest(const fs::path& folder) {
  std::error_code closed;
  if (!fs::is_regular_file(folder / kManifestFile, closed)) return false;
  if (fs::exists(folder / kStampFile, closed)) return true;
  try {
    LineReader lines(folder / kManifestFile);
    const Json first = base::parse_json(lines.next().value_or(""), kManifestFile);
    return first.contains("file") && first.contains("line") && first.contains("emulator_only");
  } catch (const base::Error&) {
    return false;
  }
}

}  // namespace

ExportFolder::ExportFolder(const fs::path& path) : path_(path) {
  std::error_code failure;
  fs::create_directories(path, failure);
  if (failure) throw base::Error("--to {}: {}; give a folder that you can write to", path.native(), failure.message());
  lock_ = base::FileLock::try_acquire(path);
  if (!lock_) throw base::Error("--to {}: another export is writing there", path.native());
  for (const fs::path& entry : entries_of(path)) {
    if (entry.filename().native().starts_with(kStagingPrefix)) base::remove_tree(entry);
  }
  require_only_exports();
  staging_.emplace(path, kStagingPrefix);
  base::write_file(staging_->path() / kStampFile, fmt::format("{}\n{}\n{}\n", kStampFile, kManifestFile, kToolsFile));
}

void ExportFolder::require_only_exports() const {
  std::set<std::string> ours;
  if (fs::exists(path_ / kStampFile)) {
    for (const std::string& name : base::split(base::read_file(path_ / kStampFile), '\n')) ours.insert(name);
    for_each_entry(path_ / kManifestFile,
                   [&](const Json& entry, std::string_view) { ours.insert(base::text_member(entry, "file")); });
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
  open_.try_emplace(kToolsFile, staging_->path() / kToolsFile)
      .first->second.add(fmt::format(R"({{"id": "{}"{}{}}})", entry->second, kToolsKey, tools));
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
  std::ranges::partition(
      made, [](const fs::path& entry) { return entry.filename() == kStampFile || entry.filename() == kManifestFile; });
  for (const fs::path& entry : made) fs::rename(entry, path_ / entry.filename());
}

OrderedJson to_json(const Provenance& provenance) {
  return {{"operator", provenance.operator_name},
          {"level", provenance.level < 0 ? OrderedJson() : OrderedJson(provenance.level)},
          {"benchmark", provenance.benchmark},
          {"status", provenance.status},
          {"backend", provenance.backend},
          {"emulator_only", provenance.is_emulator_only()},
          {"sandbox", provenance.sandbox},
          {"precision_rule", provenance.precision_rule},
          {"speedup", provenance.speedup ? OrderedJson(*provenance.speedup) : OrderedJson()},
          {"cases_passed", provenance.cases_passed},
          {"cases_failed", provenance.cases_failed},
          {"agent", provenance.agent},
          {"model", provenance.model},
          {"started_ms", provenance.started_ms}};
}

Provenance parse_provenance(const Json& entry) {
  const auto text = [&](const char* key) { return base::text_member(entry, key); };
  const auto number = [&](const char* key, int otherwise) {
    return static_cast<int>(base::integer_member(entry, key, otherwise));
  };
  const Json& speedup = base::member(entry, "speedup");
  return {.operator_name = text("operator"),
          .level = number("level", -1),
          .benchmark = text("benchmark"),
          .agent = text("agent"),
          .model = text("model"),
          .status = text("status").empty() ? kUnjudged : text("status"),
          .backend = text("backend"),
          .sandbox = text("sandbox"),
          .precision_rule = text("precision_rule"),
          .speedup = speedup.is_number() ? std::optional(speedup.get<double>()) : std::nullopt,
          .cases_passed = number("cases_passed", 0),
          .cases_failed = number("cases_failed", 0),
          .started_ms = base::integer_member(entry, "started_ms")};
}

fs::path export_above(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (has_our_manifest(folder)) return folder;
  }
  return {};
}

void Manifest::open_for(const fs::path& file) {
  if (std::exchange(folder_, file.parent_path()) == file.parent_path()) return;
  const fs::path root = export_above(file);
  if (std::exchange(root_, root) == root) return;
  entries_.clear();
  if (root_.empty()) return;
  for_each_entry(root_ / kManifestFile, [&](const Json& entry, std::string_view line) {
    entries_[{base::text_member(entry, "file"), base::integer_member(entry, "line")}] = line;
  });
  for_each_entry(root_ / kToolsFile, [&](const Json& entry, std::string_view line) {
    const size_t start = line.find(kToolsKey) + kToolsKey.size();
    if (base::contains(line, kToolsKey))
      tools_[base::text_member(entry, "id")] = line.substr(start, line.size() - start - 1);
  });
}

Json Manifest::find(const fs::path& file, size_t line) const {
  const std::string name = file.lexically_relative(root_);
  auto found = entries_.find({name, line});
  if (found == entries_.end() && line == 0) found = entries_.find({name, 1});
  return found == entries_.end() ? Json() : Json::parse(found->second);
}

void Manifest::restore(const Json& entry, Sample& sample) const {
  if (const auto found = tools_.find(base::text_member(entry, "tools")); found != tools_.end())
    sample.tools = found->second;
  const std::string thread = base::text_member(entry, "thread");
  sample.suffix = base::replace_all(thread, "/", "_");
  sample.part = static_cast<int>(base::integer_member(entry, "part", 1));
  sample.session = base::text_member(entry, "session");
  const Json& agent = base::member(entry, "sub_agent");
  sample.is_sub_agent = agent.is_object();
  sample.agent = base::text_member(agent, "id");
  sample.parent_agent = base::text_member(agent, "parent");
  sample.agent_type = base::text_member(agent, "type");
  sample.has_stand_in_system = base::member(entry, "stand_in_system") == true;
  sample.started_ms = base::integer_member(entry, "first_request_ms");
  sample.ended_ms = base::integer_member(entry, "last_reply_ms");
  const auto tokens = [&](const char* key) { return base::integer_member(base::member(entry, "usage"), key); };
  sample.usage = {tokens("input_tokens"), tokens("output_tokens"), tokens("cache_read_tokens"),
                  tokens("cache_write_tokens")};
  for (const Json& index : base::array_member(entry, "copied_messages")) {
    if (index.is_number_unsigned() && index < sample.messages.size()) sample.messages[index].is_copied = true;
  }
}

}  // namespace opsmith::trajectories
