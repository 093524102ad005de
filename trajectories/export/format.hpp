#pragma once

#include <memory>

#include "trajectories/export/export_folder.hpp"

namespace opsmith::trajectories {

inline constexpr size_t kRecordsAFile = 1000;

/// Where one run, or one variant of it, goes.
struct Placement {
  std::string split = "train";  ///< Or "validation".
  bool is_split = false;        ///< Whether the export has both.
  size_t run = 0;               ///< Counts runs and variants through the export.
  int variant = 0;              ///< 0 for the run as it was.

  /// For the formats that have a folder for each split.
  std::string folder() const { return is_split ? split + '/' : ""; }
};

/// Writes trajectories in one trainer's form.
class Format {
 public:
  explicit Format(ExportFolder& folder) : folder_(folder) {}
  virtual ~Format() = default;

  virtual void add(const AgentRun& run, const Placement& placement) = 0;
  virtual void finish() {}

 protected:
  /// The sample's entry in the manifest.
  OrderedJson about(const AgentRun& run, const TrainingSample& sample, const Placement& placement);

  ExportFolder& folder_;
};

/// One line for each sample, in train.jsonl and validation.jsonl.
class RowFormat : public Format {
 public:
  using Format::Format;
  void add(const AgentRun& run, const Placement& placement) final;

 protected:
  /// Adds the row's members, after its opening brace.
  virtual void append_members(std::string& row, const TrainingSample& sample) const = 0;

  std::set<std::string> splits_;
};

/// Numbers each operator's variants within a folder, as `_aug00`, `_aug01`, ...
class VariantNames {
 public:
  /// A `collection` has a folder for each day, and stands in for the levels.
  explicit VariantNames(std::string collection) : collection_(std::move(collection)) {}

  /// For each of the run's samples.
  std::vector<std::string> next(const AgentRun& run, const Placement& placement);

 private:
  std::string collection_;
  std::map<std::string, int> counts_;
};

/// As part of a file's name.
std::string file_name_of(const Provenance& provenance);

/// `{"name": ..., "arguments": {...}}`
std::string call_json(const ToolCall& call);

/// Adds `"messages": [...], "tools": [...]`, as chat templates take them.
void append_chat_members(std::string& row, const TrainingSample& sample);

using MakeFormat = std::unique_ptr<Format>(ExportFolder& folder, const std::string& collection);

/// Each format has a file here, and a row in `trajectory_formats`.
MakeFormat make_agent_dataset_format, make_shards_format, make_cleaned_format, make_sharegpt_format, make_swift_format,
    make_trl_format, make_atif_format;

struct FormatEntry {
  std::string name;  ///< For `--format`.
  MakeFormat* make = nullptr;
};

const std::vector<FormatEntry>& trajectory_formats();

}  // namespace opsmith::trajectories
