#include "sandbox/emulator/compiler/mixed_kernels.hpp"

#include <utility>

#include "sandbox/emulator/compiler/llvm_module.hpp"

namespace opsmith::emulator {

std::string declare_mixed_kernels(std::string_view module) {
  constexpr Text list_name = "llvm.global.annotations";
  if (!contains(module, list_name)) return std::string(module);
  const Module index(module);
  // The list names each function, its annotation, its file, and a constant that holds the annotation's arguments.
  std::map<Text, Text> core_counts;
  const auto definition_of = [&](Text symbol) {
    const auto found = index.variables.find(symbol);
    return found == index.variables.end() ? Text(" ") : found->second;
  };
  const std::vector<Text> symbols = symbols_on(definition_of(list_name));
  for (size_t at = 1; at + 2 < symbols.size(); ++at) {
    const Text counts = after(definition_of(symbols[at + 2]), "{ i32, i32 } { ", "}");
    if (contains(definition_of(symbols[at]), "c\"opsmith_mix\\00") && !counts.empty())
      core_counts[symbols[at - 1]] = counts;
  }

  std::string output;
  std::string call;
  for (const Text line : index.lines()) {
    if (line.starts_with(' ')) output += std::exchange(call, "");
    output.append(line) += '\n';
    const auto counts = line.starts_with("define ") ? core_counts.find(symbols_on(line).at(0)) : core_counts.end();
    if (counts != core_counts.end())
      call = std::string("  call void @opsmith_declare_mix(").append(counts->second) + ")\n";
  }
  return output + "declare void @opsmith_declare_mix(i32, i32)\n";
}

}  // namespace opsmith::emulator
