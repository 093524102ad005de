#include "sandbox/candidates/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "sandbox/candidates/candidate_folder.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

bool is_source(const fs::path& path) {
  static const std::set<fs::path> kExtensions{".asc", ".c",   ".cc",  ".cmake", ".cpp", ".cuh", ".cxx", ".def", ".h",
                                              ".hh",  ".hpp", ".hxx", ".inc",   ".inl", ".ipp", ".py",  ".tcc", ".tpp"};
  return kExtensions.contains(path.extension()) || path.filename() == "CMakeLists.txt";
}

std::string name_of(Language language) {
  return std::array{"ascendc", "triton", "tilelang", "pytorch"}.at(static_cast<size_t>(language));
}

Language parse_task_language(const std::string& name) {
  if (name.empty() || name == "ascendc") return Language::ascendc;
  if (name == "triton") return Language::triton;
  throw base::Error("language must be ascendc or triton");
}

void require_small(const Candidate& candidate) {
  size_t bytes = 0;
  for (const auto& [path, content] : candidate) {
    bytes += content.size();
    if (candidate.size() > kMaxSourceFiles || bytes > kMaxSourceBytes ||
        std::ranges::count(path, '/') > kMaxSourceDepth + 1) {
      throw Rejection(Status::no_candidate,
                      fmt::format("the sources exceed {} files, {} MiB or {} levels of folders", kMaxSourceFiles,
                                  kMaxSourceBytes / base::kMiB, kMaxSourceDepth));
    }
  }
}

Candidate read_candidate(const fs::path& folder) {
  return read_candidate_folder(folder).files;
}

void write_candidate(const Candidate& candidate, const fs::path& folder) {
  fs::create_directories(folder);
  for (const auto& [path, content] : candidate) base::write_file(folder / path, content);
}

}  // namespace opsmith::sandbox
