#include "trajectories/import/task_info.hpp"

#include <re2/re2.h>

#include "base/files.hpp"

namespace opsmith::trajectories {

TaskInfo TaskInfo::in(const std::string& prompt) {
  static const RE2 kOldScripts(R"(算子描述文件为\s*([^，\n]+?)\.py)");
  static const RE2 kOwn(R"(implementation of the operator ([\w-]+))");
  static const RE2 kInALevel(R"(([\w./-]*/level\d+/\d+_\w+)\.py)");
  static const RE2 kOutput(R"((?:输出到|output_dir=)\s*(\S*?/\d+_[A-Za-z]\w*))");
  static const RE2 kInterface(R"(\baclnn([A-Z]\w+))");
  static const RE2 kLevel(R"(level(\d{1,3}))");
  for (const RE2* pattern : {&kOldScripts, &kOwn, &kInALevel, &kOutput, &kInterface}) {
    re2::StringPiece rest = prompt;
    for (std::string found; RE2::FindAndConsume(&rest, *pattern, &found);) {
      if (found.starts_with("/path/to/")) continue;  // An example in a profile.
      const fs::path path = found;
      TaskInfo words{path.filename()};
      if (RE2::FullMatch(path.parent_path().filename().native(), kLevel, &words.level))
        words.benchmark = path.parent_path().parent_path().filename();
      return words;
    }
  }
  return {};
}

}  // namespace opsmith::trajectories
