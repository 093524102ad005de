#include "sandbox/candidates/triton_files.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "sandbox/candidates/candidate_folder.hpp"

namespace opsmith::sandbox {

std::string triton_file_for(const std::string& operator_name) {
  return operator_name + std::string(kTritonEnding);
}

bool is_triton_file(const std::string& path) {
  return path.ends_with(kTritonEnding) && !base::contains(path, "/") && !is_editor_or_os_file(path);
}

bool imports_triton(const std::string& python) {
  static const RE2 kImport(R"((?m)^\s*(?:from|import(?:[\w. ]+,)*) +triton\b)", RE2::Latin1);
  return RE2::PartialMatch(python, kImport);
}

bool holds_triton(const fs::path& file) {
  std::error_code closed;
  return file.extension() == ".py" && fs::is_regular_file(file, closed) &&
         (is_triton_file(file.filename()) || imports_triton(base::read_file(file, kMaxSourceBytes)));
}

std::string model_file_of(const Candidate& candidate) {
  if (candidate.contains(kModelFile)) return kModelFile;
  std::string first;
  for (const auto& [path, content] : candidate) {
    if (!is_triton_file(path)) continue;
    if (base::contains(content, "ModelNew")) return path;
    if (first.empty()) first = path;
  }
  return first;
}

Language language_of(const Candidate& candidate) {
  const auto is_cpp = [](const auto& file) { return !file.first.ends_with(".py") && is_source(file.first); };
  const auto uses_triton = [](const auto& file) { return file.first.ends_with(".py") && imports_triton(file.second); };
  const bool is_triton = is_triton_file(model_file_of(candidate)) ||
                         (std::ranges::none_of(candidate, is_cpp) && std::ranges::any_of(candidate, uses_triton));
  return is_triton ? Language::triton : Language::ascendc;
}

bool has_model_file(const fs::path& folder) {
  std::error_code closed;
  if (fs::exists(fs::symlink_status(folder / kModelFile, closed))) return true;
  for (fs::directory_iterator entry(folder, closed), end; entry != end; entry.increment(closed)) {
    if (is_triton_file(entry->path().filename())) return true;
  }
  return false;
}

}  // namespace opsmith::sandbox
