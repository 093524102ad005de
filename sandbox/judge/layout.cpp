#include "sandbox/judge/layout.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

FlatLayout read_flat_layout(const Candidate& candidate) {
  FlatLayout layout;
  const auto binding = candidate.find(layout.binding);
  if (binding == candidate.end()) {
    throw Rejection(Status::compile_error,
                    "there is no kernel/pybind11.cpp; a candidate has that binding, and its kernels in kernel/*.cpp");
  }
  static const RE2 kComment(R"((?s)//[^\n]*|/\*.*?\*/)", RE2::Latin1);
  static const RE2 kModule(R"(PYBIND11_MODULE\s*\(\s*(\w{1,100})\s*,)", RE2::Latin1);
  std::string code = binding->second;
  RE2::GlobalReplace(&code, kComment, " ");
  if (!RE2::PartialMatch(code, kModule, &layout.module)) {
    throw Rejection(Status::compile_error, "kernel/pybind11.cpp has no PYBIND11_MODULE(<name>, m)");
  }
  for (const auto& [name, content] : candidate) {
    const fs::path path = name;
    if (path.parent_path() == "kernel" && path.extension() == ".cpp" && name != layout.binding) {
      layout.kernels.push_back(name);
    }
  }
  if (layout.kernels.empty()) {
    throw Rejection(Status::compile_error, "there is no kernel: kernel/ has no .cpp file besides pybind11.cpp");
  }
  return layout;
}

Candidate files_of_unit(const Candidate& candidate, const std::string& source) {
  static const RE2 kInclude(R"(#\s*include\s*([^\n]*))", RE2::Latin1);
  Candidate unit{{source, candidate.at(source)}};
  for (std::vector<std::string> unread{source}; !unread.empty();) {
    re2::StringPiece rest = candidate.at(unread.back());
    unread.pop_back();
    for (std::string operand; RE2::FindAndConsume(&rest, kInclude, &operand);) {
      if (!operand.starts_with('"') && !operand.starts_with('<')) return candidate;  // A macro could name any file.
      for (const auto& [name, content] : candidate) {
        if (base::contains(operand, fs::path(name).filename().native()) && unit.emplace(name, content).second) {
          unread.push_back(name);
        }
      }
    }
  }
  return unit;
}

}  // namespace opsmith::sandbox
