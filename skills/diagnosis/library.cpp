#include "skills/diagnosis/library.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "skills/diagnosis/schema.hpp"
#include "skills/diagnosis/yaml_file.hpp"

namespace opsmith::skills {
namespace {

std::vector<fs::path> case_files(const fs::path& folder) {
  std::error_code absent;
  if (fs::is_regular_file(folder, absent)) return {folder};
  std::vector<fs::path> files;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied, absent)) {
    const std::string extension = base::lower_case(entry.path().extension());
    const bool is_hidden = entry.path().filename().native().starts_with('.');
    if (!is_hidden && (extension == ".yaml" || extension == ".yml")) files.push_back(entry.path());
  }
  // Drafts come last, so that they are what a full library leaves out.
  std::ranges::sort(files, {}, [](const fs::path& file) {
    return std::pair(file.parent_path().filename() == "learned", file.native());
  });
  return files;
}

}  // namespace

KnownFailure parse_case(const Json& fields, const Json& schema) {
  const std::vector<std::string> faults = check_schema(fields, schema, "the case");
  if (!faults.empty()) throw base::Error("{}", base::join(faults, "; "));
  const auto text = [](const Json& object, const char* key) {
    return base::printable(base::trim(base::text_member(object, key)));
  };
  const Json& origin = base::member(fields, "origin");
  const Json& reproduction = base::member(fields, "reproduction");
  KnownFailure entry{.id = text(fields, "id"),
                     .kind = text(fields, "kind"),
                     .status = text(fields, "status"),
                     .title = text(fields, "title"),
                     .symptom = text(fields, "symptom"),
                     .cause = text(fields, "cause"),
                     .fix = text(fields, "fix"),
                     .phases = texts_member(fields, "phases"),
                     .keywords = texts_member(fields, "keywords"),
                     .origin_name = text(origin, "operator"),
                     .origin_digest = text(origin, "digest"),
                     .diff = text(fields, "diff"),
                     .wrong = text(reproduction, "wrong"),
                     .right = text(reproduction, "right"),
                     .frame = text(reproduction, "frame")};
  for (const std::string& sign : texts_member(fields, "signs")) entry.signs.emplace_back(sign);
  if (entry.signs.empty() && entry.keywords.empty() && entry.symptom.empty())
    throw base::Error("nothing could find it; give it a symptom, signs or keywords");
  return entry;
}

Library::Library(const fs::path& schema_file, const std::vector<fs::path>& folders) {
  const Json schema = base::parse_json(base::read_file(schema_file), schema_file.native());
  for (const fs::path& folder : folders) {
    for (const fs::path& file : case_files(folder)) {
      if (cases_.size() == kMostCases) {
        faults_.push_back(fmt::format("{}: it and the rest are past the limit of {} cases", file.native(), kMostCases));
        return;
      }
      try {
        KnownFailure entry = parse_case(read_yaml(file), schema);
        if (const KnownFailure* other = find(entry.id))
          throw base::Error("the id {} is also that of {}", entry.id, other->file.native());
        entry.file = file;
        entry.topic = file.parent_path().lexically_relative(folder);
        cases_.push_back(std::move(entry));
      } catch (const base::Error& failure) {
        faults_.push_back(fmt::format("{}: {}", file.native(), failure.what()));
      }
    }
  }
}

const KnownFailure* Library::find(const std::string& id) const {
  const auto found = std::ranges::find(cases_, id, &KnownFailure::id);
  return found != cases_.end() ? &*found : nullptr;
}

}  // namespace opsmith::skills
