#include "daemon/rewards/judgement_request.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "agents/loop/code_blocks.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/build_steps.hpp"
#include "sandbox/candidates/candidate_folder.hpp"

namespace opsmith::daemon {
namespace {

constexpr size_t kLongestGroup = 256;
constexpr size_t kLongestSourcePath = 200;

std::string text_in_body(const Json& body, const char* key) {
  const Json& value = base::member(body, key);
  if (!value.is_null() && !value.is_string()) throw base::Error("{} must be a string", key);
  return base::text_member(body, key);
}

sandbox::Candidate files_in_body(const Json& files) {
  if (!files.is_object() || !std::ranges::all_of(files, &Json::is_string))
    throw base::Error(R"(files must map each path to its text, as in {{"kernel/add.cpp": "..."}})");
  auto candidate = files.get<sandbox::Candidate>();
  if (const auto problem = find_unusable_path(candidate)) throw base::Error("files: {}", *problem);
  return candidate;
}

}  // namespace

JudgementRequest JudgementRequest::parse(const Json& body) {
  static const std::set<std::string> kKeys{"completion", "files", "group", "id", "language", "operator", "wait"};
  if (!body.is_object()) throw base::Error("the body must be a JSON object");
  for (const auto& item : body.items()) {
    if (!kKeys.contains(item.key()))
      throw base::Error("the body has no key '{}'; choose from {}", base::headline(item.key(), 40),
                        base::join({kKeys.begin(), kKeys.end()}, ", "));
  }
  JudgementRequest request{text_in_body(body, "id"), text_in_body(body, "operator"), text_in_body(body, "group")};
  if (request.op.empty()) throw base::Error(R"(operator is missing; give a name such as "level1/3_Add")");
  if (!base::member(body, "id").is_null() && !RE2::FullMatch(request.id, R"([\w.-]{1,128})"))
    throw base::Error("id must be 1 to 128 letters, digits, dots, - or _");
  if (request.group.size() > kLongestGroup) throw base::Error("group may have {} bytes", kLongestGroup);
  request.language = sandbox::parse_task_language(text_in_body(body, "language"));
  const Json& files = base::member(body, "files");
  if (files.is_null() == base::member(body, "completion").is_null())
    throw base::Error("give either files or completion");
  request.files = files.is_null() ? agents::read_answer(text_in_body(body, "completion")).files : files_in_body(files);
  return request;
}

std::string JudgementRequest::digest() const {
  return base::digest({op, group, name_of(language), sandbox::digest_of(files)});
}

std::optional<std::string> find_unusable_path(const sandbox::Candidate& files) {
  if (files.size() > sandbox::kMaxSourceFiles) return fmt::format("there may be {} files", sandbox::kMaxSourceFiles);
  for (const auto& [path, content] : files) {
    const std::string shown = base::headline(path, 80);
    if (path.size() > kLongestSourcePath) return fmt::format("'{}' is longer than {} bytes", shown, kLongestSourcePath);
    const auto is_no_name = [](const std::string& part) { return part.empty() || part == "." || part == ".."; };
    if (path.empty() || base::headline(path, kLongestSourcePath) != path ||
        std::ranges::any_of(base::split(path, '/'), is_no_name))
      return fmt::format("'{}' is no plain relative path, such as kernel/add.cpp", shown);
    if (const auto below = files.lower_bound(path + '/'); below != files.end() && below->first.starts_with(path + '/'))
      return fmt::format("'{}' is both a file and a folder", shown);
  }
  return std::nullopt;
}

}  // namespace opsmith::daemon
