#include <re2/re2.h>

#include <set>

#include "agents/loop/tool.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

using base::text_member;

constexpr size_t kMaxResults = 250;
constexpr size_t kMaxFilesSearched = 100'000;
constexpr size_t kMaxSearchedBytes = 16 * base::kMiB;

std::string glob_to_regex(std::string_view glob) {
  std::string regex;
  int open_braces = 0;
  for (size_t step = 1; !glob.empty(); glob.remove_prefix(std::exchange(step, 1))) {
    const char letter = glob[0];
    if (glob.starts_with("**")) {
      step = glob.starts_with("**/") ? 3 : 2;
      regex += step == 3 ? "(?:.*/)?" : ".*";
    } else if (letter == '*' || letter == '?') {
      regex += letter == '*' ? "[^/]*" : "[^/]";
    } else if (const size_t close = glob.find(']', 2); letter == '[' && close != std::string_view::npos) {
      step = close + 1;
      regex += base::replace_all(glob.substr(0, step), "[!", "[^");
    } else if (letter == '{' || (open_braces > 0 && letter == '}')) {
      open_braces += letter == '{' ? 1 : -1;
      regex += letter == '{' ? "(?:" : ")";
    } else {
      regex += open_braces > 0 && letter == ',' ? "|" : RE2::QuoteMeta({&letter, 1});
    }
  }
  return regex;
}

/// The files under `path` that match `glob`. A glob without a slash matches at any depth.
std::set<fs::path> find_files(const std::string& path, std::string glob) {
  fs::path root = fs::absolute(path.empty() ? "." : path).lexically_normal();
  if (fs::is_regular_file(root)) return {root};
  if (!base::contains(glob, "/")) glob = "**/" + (glob.empty() ? "*" : glob);
  const size_t fixed = glob.rfind('/', glob.find_first_of("*?[{")) + 1;
  if (!fs::is_directory(root)) throw base::Error("{} does not exist.", root.native());
  root = (root / glob.substr(0, fixed)).lexically_normal();
  const RE2 pattern(glob_to_regex(glob.substr(fixed)), RE2::Quiet);
  if (!pattern.ok()) throw base::Error("The glob is not valid: {}", pattern.error());

  std::set<fs::path> files;
  std::error_code unreadable;
  size_t searched = 0;
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, unreadable), end;
       entry != end; entry.increment(unreadable)) {
    if (++searched > kMaxFilesSearched) throw base::Error("There are too many files to search; narrow the path.");
    if (entry->is_regular_file(unreadable) &&
        RE2::FullMatch(entry->path().lexically_relative(root).native(), pattern)) {
      files.insert(entry->path());
    }
  }
  return files;
}

std::string list(std::vector<std::string> results) {
  if (results.empty()) return "No matches found";
  if (results.size() > kMaxResults) {
    results.resize(kMaxResults);
    results.emplace_back("(more are left out)");
  }
  return base::join(results, "\n");
}

std::string glob(const Json& arguments) {
  const std::set<fs::path> files = find_files(text_member(arguments, "path"), text_member(arguments, "pattern"));
  return list({files.begin(), files.end()});
}

std::string grep(const Json& arguments) {
  const std::string flags = base::member(arguments, "-i") == true ? "(?i)" : "";
  const RE2 pattern(flags + text_member(arguments, "pattern"), RE2::Quiet);
  if (!pattern.ok()) throw base::Error("The pattern is not valid: {}", pattern.error());
  const std::string mode = text_member(arguments, "output_mode");

  std::vector<std::string> results;
  for (const fs::path& file : find_files(text_member(arguments, "path"), text_member(arguments, "glob"))) {
    if (results.size() > kMaxResults) break;
    if (::access(file.c_str(), R_OK) != 0 || fs::file_size(file) > kMaxSearchedBytes) continue;
    const std::string content = base::read_file(file);
    if (content.find('\0') != std::string::npos) continue;
    size_t number = 0;
    size_t matches = 0;
    for (const std::string& line : base::split(content, '\n')) {
      ++number;
      if (!RE2::PartialMatch(line, pattern)) continue;
      ++matches;
      if (mode == "content") results.push_back(fmt::format("{}:{}:{}", file.native(), number, base::clip(line, 500)));
    }
    if (matches == 0 || mode == "content") continue;
    results.push_back(mode == "count" ? fmt::format("{}:{}", file.native(), matches) : file.native());
  }
  return list(std::move(results));
}

}  // namespace

Tool glob_tool() {
  return {
      "Glob",
      "Lists the files whose paths match a pattern such as **/*.cpp.",
      {{"pattern", "string", "The glob", true}, {"path", "string", "The folder to search; the workspace by default"}},
      glob};
}

Tool grep_tool() {
  return {"Grep",
          "Searches files for lines that match a regular expression.",
          {{"pattern", "string", "The regular expression", true},
           {"path", "string", "The file or folder to search; the workspace by default"},
           {"glob", "string", "Search only the files that match this, such as *.h"},
           {"output_mode", "string", "files_with_matches (the default), content or count"},
           {"-i", "boolean", "Ignore case"}},
          grep};
}

}  // namespace opsmith::agents
