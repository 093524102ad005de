#include "sandbox/candidates/candidate_folder.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/rtc_build.hpp"
#include "sandbox/candidates/source_text.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMaxEntriesSearched = 10'000;
constexpr size_t kMostNamesInANote = 8;

bool is_build_folder(const fs::path& path) {
  const std::string name = path.filename();
  std::error_code closed;
  return name == "build" || name == "dist" || name == "__pycache__" ||
         (name != "kernel" && fs::exists(path / "CMakeCache.txt", closed));
}

/// The judge brings the operator's cases itself, less the held-out ones.
bool is_copy_of_cases(const fs::path& path) {
  static const RE2 kName(R"((?:model|\d+_.*)\.json)", RE2::Latin1);
  return RE2::FullMatch(path.filename().native(), kName);
}

class FolderReader {
 public:
  explicit FolderReader(fs::path folder) : folder_(std::move(folder)) {}

  /// Finds the model's file, unless one is given.
  Solution read(fs::path model = {}) {
    if (fs::is_symlink(fs::symlink_status(folder_ / "kernel"))) throw base::Error("kernel is a symbolic link");
    if (!fs::is_directory(folder_)) return {};
    if (model.empty()) model = find_model();
    if (!model.empty()) load(model);
    // Each module may name further ones.
    for (size_t known = SIZE_MAX; known != loaded_.size();) {
      known = loaded_.size();
      searched_ = 0;
      search("", 0);
    }
    return {.files = files_, .language = language_of(files_), .notes = notes()};
  }

 private:
  fs::path find_model() {
    if (fs::exists(fs::symlink_status(folder_ / kModelFile))) return kModelFile;
    Candidate generated;
    std::vector<std::string> models;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      if (++searched_ > kMaxEntriesSearched) throw base::Error("it has over {} entries", kMaxEntriesSearched);
      const std::string name = entry.path().filename();
      if (!is_triton_file(name)) continue;
      generated[name] = content_of(name);
      if (base::contains(generated[name], "ModelNew")) models.push_back(name);
      require_small(generated);
    }
    std::ranges::sort(models);
    if (models.size() > 1) throw base::Error("both {} and {} have a ModelNew; keep one", models[0], models[1]);
    return model_file_of(generated);
  }

  void search(const fs::path& relative, int depth) {
    const bool is_in_kernel = depth > 0 && *relative.begin() == "kernel";
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / relative)) {
      if (++searched_ > kMaxEntriesSearched) throw base::Error("it has over {} entries", kMaxEntriesSearched);
      const std::string name = entry.path().filename();
      const fs::path path = relative / name;
      if (is_editor_or_os_file(name)) continue;
      if (!fs::is_directory(entry.symlink_status())) {
        consider(path, is_in_kernel);
      } else if ((is_in_kernel || path == "kernel" || names_.has_folder(name)) && !is_build_folder(entry.path())) {
        if (depth > kMaxSourceDepth)
          throw base::Error("{} nests deeper than {} folders", path.native(), kMaxSourceDepth);
        search(path, depth + 1);
      }
    }
  }

  void consider(const fs::path& path, bool is_in_kernel) {
    if (path == kRtcLauncher) return;  // The judge brings its own, and does not watch it as it does a candidate.
    const bool is_named = names_.has_file(path.filename());
    const fs::path module = path.filename() == "__init__.py" ? path.parent_path().filename() : path.stem();
    if (path.extension() == ".py" && names_.has_module(module)) {
      load(path);
    } else if (is_copy_of_cases(path)) {
      return;
    } else if ((is_source(path) && (is_in_kernel || is_named)) || (is_text_data(path) && is_named)) {
      take(path);
    } else if (is_source(path) || (is_named && path.has_extension()) || is_linked_package(path)) {
      left_out_.insert(path);
    }
  }

  bool is_linked_package(const fs::path& path) const {
    std::error_code broken;
    return names_.has_module(path.filename()) && path.filename() != "build" && fs::is_directory(folder_ / path, broken);
  }

  void load(const fs::path& module) {
    take(module);
    if (loaded_.insert(module).second) names_.add(files_.at(module));
  }

  void take(const fs::path& path) {
    if (files_.contains(path)) return;
    if (files_.size() == kMaxSourceFiles) throw base::Error("there are more than {} source files", kMaxSourceFiles);
    bytes_ += (files_[path] = content_of(path)).size();
    if (bytes_ > kMaxSourceBytes) throw base::Error("the sources exceed {} MiB", kMaxSourceBytes / base::kMiB);
    if (is_source(path) && path.extension() != ".py") take_included(path);
  }

  /// Headers that lie outside `kernel/`. The old build also had the folder's own catlass on its include path.
  void take_included(const fs::path& source) {
    static const RE2 kInclude(R"re((?m)^\s*#\s*include\s*["<]([^">\n]+))re", RE2::Latin1);
    re2::StringPiece rest = files_.at(source);
    for (std::string name; RE2::FindAndConsume(&rest, kInclude, &name);) {
      for (const fs::path& start : {source.parent_path(), fs::path("kernel"), fs::path("catlass/include")}) {
        const fs::path path = (start / name).lexically_normal();
        std::error_code absent;
        if (path.is_absolute() || *path.begin() == ".." || !fs::is_regular_file(folder_ / path, absent)) continue;
        if (!is_source(path)) {
          left_out_.insert(path);
        } else if (*path.begin() != "kernel") {
          take(path);
        }
        break;
      }
    }
  }

  std::string content_of(const fs::path& path) const {
    return base::read_all(base::open_beneath(folder_, path), path, kMaxSourceBytes);
  }

  /// The task and a TileLang model lie in every folder of the old agent's, and need no note.
  bool is_another_model(const fs::path& path) const try {
    return path.extension() == ".py" && base::contains(content_of(path), "class Model");
  } catch (const std::runtime_error&) {
    return false;
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> names;
    for (const fs::path& path : left_out_) {
      if (files_.contains(path) || is_another_model(path)) continue;
      names.push_back(names.size() < kMostNamesInANote ? base::headline(path.native(), 80) : "and more");
      if (names.size() > kMostNamesInANote) break;
    }
    if (names.empty()) return {};
    return {fmt::format("left out, since only sources and text files that the candidate uses are taken: {}",
                        base::join(names, ", "))};
  }

  fs::path folder_;
  Candidate files_;
  PythonNames names_;
  std::set<fs::path> loaded_;  ///< The modules whose names are in `names_`.
  std::set<fs::path> left_out_;
  size_t bytes_ = 0;
  size_t searched_ = 0;
};

}  // namespace

bool is_editor_or_os_file(const fs::path& name) {
  static const RE2 kEditorAndOsFiles(
      R"((?is)\..*|.*~|~\$.*|#.*#|.*\.(?:bak|orig|rej|swp|tmp)|__MACOSX|Thumbs\.db|desktop\.ini|)"
      R"(@eaDir|.*:Zone\.Identifier)",
      RE2::Latin1);
  return RE2::FullMatch(name.native(), kEditorAndOsFiles);
}

bool is_text_data(const fs::path& name) {
  static const std::set<fs::path> kData{".cfg", ".csv", ".ini", ".json", ".toml", ".txt", ".yaml", ".yml"};
  return kData.contains(name.extension()) && !is_source(name);
}

Solution read_candidate_folder(const fs::path& folder) try {
  return FolderReader(folder).read();
} catch (const std::runtime_error& failure) {
  throw Rejection(Status::no_candidate, fmt::format("the candidate cannot be read: {}", failure.what()));
}

Solution read_triton_file(const fs::path& file) try {
  const fs::path real = fs::canonical(file);
  Solution solution = FolderReader(real.parent_path()).read(real.filename());
  Candidate model;
  model[is_triton_file(real.filename()) ? real.filename().native() : triton_file_for(real.stem())] =
      solution.files.extract(real.filename()).mapped();
  // What else lies there may be other candidates, of either language.
  std::erase_if(solution.files, [](const auto& other) { return other.first == kModelFile; });
  solution.files.merge(model);
  return {.name = real.stem(), .files = solution.files, .language = Language::triton};
} catch (const std::runtime_error& failure) {
  throw Rejection(Status::no_candidate, fmt::format("the candidate cannot be read: {}", failure.what()));
}

}  // namespace opsmith::sandbox
