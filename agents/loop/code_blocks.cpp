#include "agents/loop/code_blocks.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "trajectories/wire/reply_flaws.hpp"

namespace opsmith::agents {
namespace {

struct Block {
  std::string caption;  ///< The last line of text before it.
  std::string info;     ///< What follows the opening fence.
  std::string code;
};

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
  if (sandbox::is_triton_file(path.filename())) return path.filename();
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

/// A Triton model has one file, whatever each answer calls it.
std::string path_among(const sandbox::Candidate& files, const Block& block) {
  std::string path = path_of(block);
  std::string model = sandbox::model_file_of(files);
  if (path != sandbox::kModelFile && !sandbox::is_triton_file(path)) return path;
  if (sandbox::is_triton_file(model)) return model;
  if (path == sandbox::kModelFile && !sandbox::imports_triton(block.code)) return path;
  if (!model.empty()) return model;
  const std::string named = fs::path(file_named_in(block.caption + ' ' + block.info, block)).filename();
  return sandbox::is_triton_file(named) ? named : sandbox::triton_file_for("model");
}

/// Triton kernels in blocks of their own belong to the last ModelNew, unless that has kernels itself.
std::vector<Block> with_triton_joined(std::vector<Block> blocks) {
  const auto has_kernel = [](const Block& block) { return base::contains(block.code, "@triton.jit"); };
  const auto has_model = [](const Block& block) { return base::contains(block.code, "class ModelNew("); };
  const auto model = std::find_if(blocks.rbegin(), blocks.rend(), has_model);
  if (model == blocks.rend() || has_kernel(*model)) return blocks;
  const auto is_part = [&](const Block& block) { return has_kernel(block) && !has_model(block); };
  std::string code;
  for (const Block& block : blocks) {
    if (&block == &*model || is_part(block)) code += (code.empty() ? "" : "\n") + block.code;
  }
  model->code = code;
  std::erase_if(blocks, is_part);
  return blocks;
}

bool has_entry_point(const std::string& code) {
  static const RE2 kEntryPoint(R"(class ModelNew|PYBIND11_MODULE|TORCH_LIBRARY|__global__)");
  return RE2::PartialMatch(code, kEntryPoint);
}

bool is_quotation(const std::string& code, const std::string& whole) {
  return !base::trim(code).empty() && base::contains(whole, base::trim(code));
}

bool is_excerpt(const std::string& code, const std::string& whole) {
  static const RE2 kOpening(R"((?m)^\s*(?:#\s*(?:include|pragma once|ifndef)|import |from \S+ import ))");
  static const RE2 kElision(
      R"((?im)^\s*(?:(?://|#|/\*)\s*(?:\.\.\.|…|(?:the )?rest .*(?:same|unchanged)|.*(?:其余|其他).*不变)|\.\.\.\s*$))");
  static const RE2 kOnlyComments(R"((?:\s|//.*\n)*)");
  constexpr ptrdiff_t kFewLines = 3;
  if (code.size() >= whole.size()) return false;
  if (RE2::PartialMatch(code, kElision) && !RE2::PartialMatch(whole, kElision)) return true;
  if (RE2::FullMatch(code, kOnlyComments)) return is_quotation(code, whole);  // It is the one way to drop a file.
  if (RE2::PartialMatch(whole, kOpening) && !RE2::PartialMatch(code, kOpening)) return true;
  return code.size() * 2 < whole.size() &&
         (is_quotation(code, whole) || std::ranges::count(code, '\n') <= kFewLines ||
          std::ranges::count(code, '{') != std::ranges::count(code, '}') ||
          (code.size() * 4 < whole.size() && has_entry_point(whole) && !has_entry_point(code)));
}

}  // namespace

Answer read_answer(std::string_view text, std::map<std::string, std::string> files_there) {
  Answer answer;
  for (const Block& block : with_triton_joined(find_blocks(trajectories::without_reasoning(text)))) {
    const std::string path = path_among(files_there, block);
    if (path.empty()) continue;
    // An unnamed line of a kernel gets a path of its own, and is still a part of the file that has the kernel.
    const auto whole = std::ranges::find_if(files_there, [&](const auto& file) {
      const bool shares_kernel = base::contains(block.code, "__global__") && base::contains(file.second, "__global__");
      return (file.first == path ||
              (shares_kernel && !files_there.contains(path) && !base::contains(block.code, "#include"))) &&
             is_excerpt(block.code, file.second);
    });
    if (whole == files_there.end()) {
      answer.files[path] = files_there[path] = block.code;
    } else if (!is_quotation(block.code, whole->second)) {
      answer.given_in_part.insert(whole->first);
    }
  }
  std::erase_if(answer.given_in_part, [&](const std::string& path) { return answer.files.contains(path); });
  return answer;
}

}  // namespace opsmith::agents
