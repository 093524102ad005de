#include "sandbox/judge/candidate.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMaxFiles = 256;
constexpr size_t kMaxEntriesSearched = 10'000;
constexpr size_t kMaxBytes = 16 * base::kMiB;
constexpr int kMaxDepth = 8;

bool is_build_folder(const fs::path& path) {
  const std::string name = path.filename();
  return name == "build" || name == "dist" || name == "__pycache__" || name.starts_with('.');
}

std::vector<fs::path> list_sources(const fs::path& folder) {
  std::vector<fs::path> sources;
  if (fs::exists(fs::symlink_status(folder / kModelFile))) sources.emplace_back(kModelFile);
  const fs::file_status kernel = fs::symlink_status(folder / "kernel");
  if (fs::is_symlink(kernel)) throw base::Error("kernel is a symbolic link");
  if (!fs::is_directory(kernel)) return sources;

  size_t searched = 0;
  for (fs::recursive_directory_iterator entry(folder / "kernel"), end; entry != end; ++entry) {
    if (++searched > kMaxEntriesSearched) throw base::Error("kernel/ has over {} entries", kMaxEntriesSearched);
    if (!fs::is_directory(entry->symlink_status())) {
      if (is_source(entry->path())) sources.push_back(entry->path().lexically_relative(folder));
    } else if (is_build_folder(entry->path())) {
      entry.disable_recursion_pending();
    } else if (entry.depth() >= kMaxDepth) {
      throw base::Error("kernel/ nests deeper than {} folders", kMaxDepth);
    }
  }
  if (sources.size() > kMaxFiles) throw base::Error("there are more than {} source files", kMaxFiles);
  return sources;
}

}  // namespace

bool is_source(const fs::path& path) {
  static const std::set<fs::path> kExtensions{".asc", ".c",   ".cc",  ".cmake", ".cpp", ".cxx", ".h",
                                              ".hh",  ".hpp", ".inc", ".inl",   ".py",  ".tpp"};
  return kExtensions.contains(path.extension()) || path.filename() == "CMakeLists.txt";
}

std::string name_of(Language language) {
  return std::array{"ascendc", "triton", "tilelang", "pytorch"}.at(static_cast<size_t>(language));
}

void require_small(const Candidate& candidate) {
  size_t bytes = 0;
  for (const auto& [path, content] : candidate) {
    bytes += content.size();
    if (candidate.size() > kMaxFiles || bytes > kMaxBytes || std::ranges::count(path, '/') > kMaxDepth + 1) {
      throw Rejection(Status::no_candidate, fmt::format("the sources exceed {} files, {} MiB or {} levels of folders",
                                                        kMaxFiles, kMaxBytes / base::kMiB, kMaxDepth));
    }
  }
}

Candidate read_candidate(const fs::path& folder) {
  try {
    Candidate candidate;
    size_t bytes = 0;
    for (const fs::path& path : list_sources(folder)) {
      bytes += (candidate[path] = base::read_all(base::open_beneath(folder, path), path, kMaxBytes)).size();
      if (bytes > kMaxBytes) throw base::Error("the sources exceed {} MiB", kMaxBytes / base::kMiB);
    }
    return candidate;
  } catch (const std::runtime_error& failure) {
    throw Rejection(Status::no_candidate, fmt::format("the candidate cannot be read: {}", failure.what()));
  }
}

void write_candidate(const Candidate& candidate, const fs::path& folder) {
  fs::create_directories(folder);
  for (const auto& [path, content] : candidate) base::write_file(folder / path, content);
}

}  // namespace opsmith::sandbox
