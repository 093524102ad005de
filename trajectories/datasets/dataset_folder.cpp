#include "trajectories/datasets/dataset_folder.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"

namespace opsmith::trajectories {
namespace {

bool is_training_file(const std::string& name) {
  static const RE2 kData(R"((?i)\.jsonl?(\.zst)?$)");
  static const RE2 kBeside(
      R"(^(manifest\.jsonl|tools\.jsonl|dataset_info\.json|(eval|check)_report\.json)$|\.(clean|diff)\.json$)");
  return RE2::PartialMatch(name, kData) && !RE2::PartialMatch(name, kBeside);
}

}  // namespace

SampleName::SampleName(const fs::path& file) {
  static const RE2 kParts(R"((?s)(.*?)((?:__sub\d*_|__part\d).*?)?(?:_aug(\d+))?(?:\.raw)?(?i:\.jsonl?)?(?:\.zst)?)",
                          RE2::Latin1);
  RE2::FullMatch(file.filename().native(), kParts, &run, &suffix, &variant);
  operator_name = run.substr(0, run.find("__"));
}

bool is_output_folder(const fs::path& path) {
  std::error_code closed;
  return fs::is_directory(path / ".opsmith", closed);
}

void for_each_group(const fs::path& path, const std::function<void(const std::vector<fs::path>&)>& visit) {
  if (!fs::exists(path)) throw base::Error("{} does not exist", path.native());
  if (!fs::is_directory(path) || is_output_folder(path)) return visit({path});
  std::map<std::pair<std::string, std::string>, std::set<std::string>> groups;
  std::set<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || name == "__MACOSX") continue;
    // A link to a folder above would have no end.
    if (entry.is_directory() && !(entry.is_symlink() && base::is_within(fs::canonical(path), fs::canonical(entry))))
      folders.insert(entry.path());
    if (entry.is_directory() || !is_training_file(name)) continue;
    const SampleName sample(name);
    groups[{sample.run, sample.variant}].insert(name);
  }
  for (const auto& [run, names] : groups) {
    std::vector<fs::path> files;
    for (const std::string& name : names) files.push_back(path / name);
    std::ranges::stable_sort(files, {}, [](const fs::path& file) { return SampleName(file).suffix; });
    visit(files);
  }
  for (const fs::path& folder : folders) for_each_group(folder, visit);
}

}  // namespace opsmith::trajectories
