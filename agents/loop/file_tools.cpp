#include <algorithm>

#include "agents/loop/tool.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

using base::text_member;

constexpr size_t kMaxFileBytes = 16 * base::kMiB;
constexpr ToolParameter kFilePath{"file_path", "string", "The file's path", true};

fs::path path_in(const Json& arguments) {
  return fs::absolute(text_member(arguments, "file_path"));
}

std::string read(const Json& arguments) {
  std::vector<std::string> lines = base::split(base::read_file(path_in(arguments), kMaxFileBytes), '\n');
  if (lines.back().empty()) lines.pop_back();
  const auto first = static_cast<size_t>(std::max<int64_t>(base::integer_member(arguments, "offset"), 1)) - 1;
  const auto limit = static_cast<size_t>(std::max<int64_t>(base::integer_member(arguments, "limit", 2000), 1));
  if (first >= lines.size()) return fmt::format("The file has {} lines.", lines.size());
  const size_t end = first + std::min(limit, lines.size() - first);
  std::string text;
  for (size_t i = first; i < end; ++i) text += fmt::format("{}\t{}\n", i + 1, lines[i]);
  return end < lines.size() ? text + fmt::format("({} more lines)", lines.size() - end) : text;
}

std::string write(const Json& arguments) {
  base::write_file(path_in(arguments), text_member(arguments, "content"));
  return fmt::format("Wrote {}", path_in(arguments).native());
}

std::string edit(const Json& arguments) {
  const fs::path path = path_in(arguments);
  const std::string content = base::read_file(path, kMaxFileBytes);
  const std::string old_text = text_member(arguments, "old_string");
  const size_t at = old_text.empty() ? std::string::npos : content.find(old_text);
  if (at == std::string::npos) throw base::Error("old_string does not occur in {}.", path.native());
  if (base::member(arguments, "replace_all") != true && content.find(old_text, at + 1) != std::string::npos) {
    throw base::Error("old_string occurs more than once. Give more of the text around it, or set replace_all.");
  }
  base::write_file(path, base::replace_all(content, old_text, text_member(arguments, "new_string")));
  return fmt::format("Edited {}", path.native());
}

}  // namespace

Tool read_tool() {
  return {
      "Read",
      "Returns a text file's lines, numbered from 1.",
      {kFilePath, {"offset", "integer", "The first line to read"}, {"limit", "integer", "How many; 2000 by default"}},
      read};
}

Tool write_tool() {
  return {"Write",
          "Creates or replaces a file, and any missing folders.",
          {kFilePath, {"content", "string", "The whole content", true}},
          write};
}

Tool edit_tool() {
  return {"Edit",
          "Replaces an exact piece of text in a file.",
          {kFilePath,
           {"old_string", "string", "The text to replace; it must occur once, unless replace_all is set", true},
           {"new_string", "string", "What to put in its place", true},
           {"replace_all", "boolean", "Replace every occurrence"}},
          edit};
}

}  // namespace opsmith::agents
