#pragma once

#include <map>
#include <string>

#include "trajectories/export/format.hpp"

namespace opsmith::trajectories {

/// By relative path.
using Sources = std::map<std::string, std::string>;

inline constexpr std::array kRowFolders{"doc_data", "vector_data", "cube_data", "cv_fusion_data", "flywheel"};

/// "vector_data", "cube_data" or "cv_fusion_data", by the units that the code calls on. Comments do not count, and nor
/// does the task type: vector kernels are often marked as mixed.
const char* folder_for_kernel(std::string code);

/// Each file in a code block, after its path: how an agent without tools answers.
std::string as_answer(const Sources& sources);
std::string task_prompt(const std::string& operator_name, const Sources& reference, bool is_triton = false);
std::string repair_prompt(const std::string& task, const Sources& failed, const std::string& feedback);

/// A row of the AscendC dataset.
OrderedJson instruction_row(const std::string& input, const std::string& output);

/// The AscendC dataset: JSON lines in `<folder>/<YYYYMM>_<NNNN>.json`.
class InstructionSet {
 public:
  explicit InstructionSet(ExportFolder& folder) : folder_(folder) {}

  void add(const std::string& kind, const std::string& month, const OrderedJson& row, const Placement& placement,
           const OrderedJson& about);
  void finish();

 private:
  struct OutputFile {
    size_t count = 0;
    std::string file;
  };

  ExportFolder& folder_;
  std::map<std::string, OutputFile> outputs_;
};

/// Rows of `prompt`, `chosen` and `rejected`, in train.jsonl and validation.jsonl.
class PreferenceSet {
 public:
  explicit PreferenceSet(ExportFolder& folder) : folder_(folder) {}

  void add(const OrderedJson& row, const Placement& placement, const OrderedJson& about);
  void finish();

 private:
  ExportFolder& folder_;
  std::set<std::string> splits_;
};

}  // namespace opsmith::trajectories
