#include "agents/loop/code_blocks.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "sandbox/judge/candidate.hpp"

namespace opsmith::agents {
namespace {

struct Block {
  std::string caption;  ///< The last line of text before it.
  std::string info;     ///< What follows the opening fence.
  std::string code;
};

std::string_view without_reasoning(std::string_view answer) {
  constexpr std::string_view kEnd = "</think>";
  if (const size_t end = answer.rfind(kEnd); end != std::string_view::npos) return answer.substr(end + kEnd.size());
  return base::trim(answer).starts_with("<think>") ? "" : answer;
}

std::vector<Block> find_blocks(std::string_view text) {
  static const RE2 kFence(R"(( *)(```+|~~~+)([^`]*))");
  std::vector<Block> blocks;
  Block block;
  std::string opening;
  size_t indent = 0;
  for (const std::string& line : base::split(base::replace_all(text, "\r\n", "\n"), '\n')) {
    std::string spaces, fence, info;
    const bool is_fence = RE2::FullMatch(line, kFence, &spaces, &fence, &info);
    if (opening.empty() && is_fence) {
      opening = fence;
      indent = spaces.size();
      block.info = info;
    } else if (opening.empty()) {
      if (!base::trim(line).empty()) block.caption = line;
    } else if (is_fence && fence.starts_with(opening) && base::trim(info).empty()) {
      blocks.push_back(std::exchange(block, {}));
      opening.clear();
    } else {
      block.code += line.substr(std::min({indent, line.find_first_not_of(' '), line.size()})) + '\n';
    }
  }
  return blocks;
}

bool is_cpp(const Block& block) {
  static const RE2 kLanguage(R"((?i)^\s*(?:c\+\+|(?:c|cc|cpp|cxx|asc|ascendc)\b))");
  return RE2::PartialMatch(block.info, kLanguage) || base::contains(block.code, "__global__") ||
         base::contains(block.code, "PYBIND11_MODULE");
}

/// The last that the text names and that can be the block's own, or empty.
std::string file_named_in(const std::string& text, const Block& block) {
  static const RE2 kName(R"(([\w./-]*\w\.(?:py|cpp|cc|hpp|h|asc))\b)");
  std::string found;
  re2::StringPiece rest = text;
  for (std::string name; RE2::FindAndConsume(&rest, kName, &name);) {
    const std::string file = fs::path(name).filename();
    const bool is_included =
        RE2::PartialMatch(block.code, R"(#include\s*["<](?:\S*/)?)" + RE2::QuoteMeta(file) + "[\">]");
    if (name.ends_with(".py") ? !is_cpp(block) : !is_included) found = name;
  }
  return found;
}

std::string path_in_candidate(const std::string& name) {
  const fs::path path(name);
  if (path.extension() == ".py") return path.filename() == sandbox::kModelFile ? sandbox::kModelFile : "";
  if (base::contains(name, "..")) return "";
  const size_t kernel = ("/" + name).find("/kernel/");
  if (kernel != std::string::npos) return name.substr(kernel);
  return path.is_absolute() ? "" : (fs::path("kernel") / path).lexically_normal().native();
}

std::string path_of(const Block& block) {
  static const RE2 kNotSource(R"((?i)\s*(bash|sh|shell|console|diff|json|cmake|log|output)\s*)");
  static const RE2 kNameInComment(R"(^(?://|#|/\*)\s*(?:[Ff]ile(?:name)?:\s*)?([\w./-]+)\s*(?:\*/)?\n)");
  if (RE2::FullMatch(block.info, kNotSource)) return "";
  if (base::contains(block.code, "class ModelNew(")) return sandbox::kModelFile;
  std::string comment;
  RE2::PartialMatch(block.code, kNameInComment, &comment);
  for (const std::string& place : {block.info, comment, block.caption}) {
    const std::string name = file_named_in(place, block);
    if (!name.empty()) return path_in_candidate(name);
  }
  if (base::contains(block.code, "PYBIND11_MODULE")) return "kernel/pybind11.cpp";
  if (!base::contains(block.code, "__global__")) return "";
  return base::contains(block.code, "<<<") ? "kernel/kernel.cpp" : "kernel/kernel.asc";
}

}  // namespace

std::map<std::string, std::string> files_in_answer(std::string_view answer) {
  std::map<std::string, std::string> files;
  for (const Block& block : find_blocks(without_reasoning(answer))) {
    if (const std::string path = path_of(block); !path.empty()) files[path] = block.code;
  }
  return files;
}

}  // namespace opsmith::agents
