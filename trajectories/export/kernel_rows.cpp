#include "trajectories/export/kernel_rows.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.hpp"

namespace opsmith::trajectories {

const char* folder_for_kernel(std::string code) {
  static const RE2 kNotCode(R"re((?s)//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*")re", RE2::Latin1);
  static const RE2 kCube(
      R"(\b(?:Mmad\w*|Fixpipe|Conv2D|Gemm|REGIST_MATMUL_OBJ)\s*[(<]|\b(?:Matmul|MatmulImpl|BlockMmad)\s*<)",
      RE2::Latin1);
  static const RE2 kVector(
      R"((?:^|[^\w.>:]|AscendC::)(?:Adds?|Subs?|Muls?|Divs?|Maxs?|Mins?|Exp|Ln|Log|Abs|Sqrt|Rsqrt|Reciprocal|Relu|LeakyRelu|Axpy|Cast|)"
      R"(Select|Compare\w*|(?:Whole|Block|Pair)?Reduce(?:Sum|Max|Min|Mean)|(?:Simple|Log)?Soft[Mm]ax\w*|Sigmoid|Tanh|Erf|\w*Gelu\w*|Silu|Swish|)"
      R"(LayerNorm|RmsNorm|\w*MulAdd\w*|AddRelu|Power|Brcb|Ascend(?:Anti|De)?[Qq]uant)\s*(?:<[^;()]*>)?\s*\([^;,]*,[^;,]*,)",
      RE2::Latin1);
  RE2::GlobalReplace(&code, kNotCode, " ");
  if (!RE2::PartialMatch(code, kCube)) return "vector_data";
  return RE2::PartialMatch(code, kVector) ? "cv_fusion_data" : "cube_data";
}

std::string as_answer(const Sources& sources) {
  std::vector<std::string> blocks;
  for (const auto& [path, content] : sources) {
    std::string fence = "```";
    while (base::contains(content, fence)) fence += '`';
    const std::string code = base::replace_all(base::without_bom(content), "\r\n", "\n");
    const char* language = path.ends_with(".py")           ? "python"
                           : base::contains(path, ".json") ? "json"
                           : path.ends_with(".txt")        ? ""
                                                           : "cpp";
    blocks.push_back(
        fmt::format("{}\n{}{}\n{}{}{}", path, fence, language, code, code.ends_with('\n') ? "" : "\n", fence));
  }
  return base::printable(base::join(blocks, "\n\n"));
}

std::string task_prompt(const std::string& operator_name, const Sources& reference, bool is_triton) {
  constexpr size_t kMostBytesOfCases = 4 * base::kKiB;
  Sources shown;
  for (const auto& [path, content] : reference) {
    if (path.starts_with("task/")) continue;
    const bool is_long = !path.ends_with(".py") && content.size() > kMostBytesOfCases;
    shown[path] = is_long ? content.substr(0, content.find('\n', kMostBytesOfCases)) : content;
  }
  if (is_triton) {
    return fmt::format(
        "Write a Triton implementation of the operator {} for an Ascend NPU. Give its file whole, in a code block "
        "after "
        "its path.\n\n{}",
        operator_name, as_answer(shown));
  }
  return fmt::format(
      "Write an AscendC implementation of the operator {}. Give model_new_ascendc.py and each file of kernel/ whole, "
      "in "
      "a code block after its path.\n\n{}",
      operator_name, as_answer(shown));
}

std::string repair_prompt(const std::string& task, const Sources& failed, const std::string& feedback) {
  return fmt::format(
      "{}\n\nThis implementation does not pass:\n\n{}\n\nThe judge says:\n\n{}\n\nFix it, and give all its files "
      "again.",
      task, as_answer(failed), base::printable(base::trim(feedback)));
}

OrderedJson instruction_row(const std::string& input, const std::string& output) {
  return {{"instruction", ""}, {"input", input}, {"output", output}, {"system", ""}, {"history", OrderedJson::array()}};
}

void InstructionSet::add(const std::string& kind, const std::string& month, const OrderedJson& row,
                         const Placement& placement, const OrderedJson& about) {
  OutputFile& output = outputs_[placement.folder() + kind];
  if (output.count % kRecordsAFile == 0)
    output.file = fmt::format("{}{}/{}_{:04}.json", placement.folder(), kind, month, output.count / kRecordsAFile + 1);
  folder_.add_line(output.file, base::dump(row), about);
  if (++output.count % kRecordsAFile == 0) folder_.close_lines(output.file);
}

void InstructionSet::finish() {
  OrderedJson sets = OrderedJson::object();
  for (const auto& [name, output] : outputs_) {
    sets[base::replace_all(name, "/", "_")] = {{"file_name", name},
                                               {"columns",
                                                {{"prompt", "instruction"},
                                                 {"query", "input"},
                                                 {"response", "output"},
                                                 {"system", "system"},
                                                 {"history", "history"}}}};
  }
  folder_.add_side_file("dataset_info.json", base::dump(sets, 2) + '\n');
}

void PreferenceSet::add(const OrderedJson& row, const Placement& placement, const OrderedJson& about) {
  splits_.insert(placement.split);
  folder_.add_line(placement.split + ".jsonl", base::dump(row), about);
}

void PreferenceSet::finish() {
  OrderedJson sets = OrderedJson::object();
  for (const std::string& split : splits_) {
    sets["opsmith_" + split] = {
        {"file_name", split + ".jsonl"},
        {"ranking", true},
        {"columns", {{"prompt", "prompt"}, {"query", nullptr}, {"chosen", "chosen"}, {"rejected", "rejected"}}}};
  }
  folder_.add_side_file("dataset_info.json", base::dump(sets, 2) + '\n');
}

}  // namespace opsmith::trajectories
