#include "sandbox/candidates/layout.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "sandbox/candidates/layout_readers.hpp"

namespace opsmith::sandbox {
namespace {

struct LayoutEntry {
  std::optional<Layout> (*read)(const Candidate&);
  const char* files;  ///< For a candidate that fits no layout.
};

/// The first that fits is taken.
constexpr auto kLayouts = std::to_array<LayoutEntry>({
    {read_operator_project_layout, ""},  // Accepted from published work, but not suggested.
    {read_pybind_layout, "\n  pybind11.cpp, and kernels in other .cpp files"},
    {read_torch_ops_layout, "\n  op_host/*.cpp, op_kernel/*.cpp and register.cpp"},
    {read_asc_layout,
     "\n  one .asc file with the kernel, its host function and a TORCH_LIBRARY block"
     "\n  kernel.asc with only kernels, launched from Python with ascend_rtc"},
});

// A candidate's own build files are never run, so these stand for the folders that such files name.
std::vector<std::string> find_include_folders(const Candidate& candidate, LayoutKind kind) {
  if (kind == LayoutKind::rtc) return {"kernel"};
  std::set<std::string> folders{"kernel"};
  for (const auto& [name, content] : candidate) {
    const fs::path path = name;
    if (!path.extension().native().starts_with(".h")) continue;
    if (kind == LayoutKind::torch_ops && path.parent_path().parent_path() == "kernel") {
      folders.insert(path.parent_path());
    }
    constexpr std::string_view kInclude = "/include";
    if (const size_t at = name.find("/include/"); at != std::string::npos) {
      folders.insert(name.substr(0, at + kInclude.size()));
    }
  }
  return {folders.begin(), folders.end()};
}

}  // namespace

Layout read_layout(const Candidate& candidate) {
  std::string choices;
  for (const LayoutEntry& entry : kLayouts) {
    if (std::optional<Layout> layout = entry.read(candidate)) {
      layout->include_folders = find_include_folders(candidate, layout->kind);
      return std::move(*layout);
    }
    choices += entry.files;
  }
  reject_layout("kernel/ fits no layout. It must hold one of:" + choices);
}

std::vector<std::string> files_in(const Candidate& candidate, const fs::path& folder, const fs::path& extension) {
  std::vector<std::string> names;
  for (const auto& [name, content] : candidate) {
    const fs::path path = name;
    if (path.parent_path() == folder && path.extension() == extension) names.push_back(name);
  }
  return names;
}

std::string without_comments(std::string code) {
  static const RE2 kComment(R"((?s)//[^\n]*|/\*.*?\*/)", RE2::Latin1);
  RE2::GlobalReplace(&code, kComment, " ");
  return code;
}

bool registers_operators(const Candidate& candidate, const std::string& source) {
  return std::ranges::any_of(files_of_unit(candidate, source), [](const auto& file) {
    return base::contains(without_comments(file.second), "TORCH_LIBRARY");
  });
}

std::string module_name_in(const std::string& source) {
  static const RE2 kModule(R"(PYBIND11_MODULE\s*\(\s*(\w{1,100})\s*,)", RE2::Latin1);
  std::string name;
  RE2::PartialMatch(without_comments(source), kModule, &name);
  return name;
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
