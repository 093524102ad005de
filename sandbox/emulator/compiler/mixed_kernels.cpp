#include "sandbox/emulator/compiler/mixed_kernels.hpp"

#include <utility>

#include "sandbox/emulator/compiler/llvm_module.hpp"

namespace opsmith::emulator {

std::string declare_mixed_kernels(std::string_view module) {
  constexpr Text list_name = "llvm.global.annotations";
  if (!contains(module, list_name)) return std::string(module);
  const Module index(module);
  // The list names each function, and then its annotation: a string such as "opsmith_mix 1 2".
  std::map<Text, std::vector<Text>> core_counts;
  const auto list = index.variables.find(list_name);
  const std::vector<Text> symbols = symbols_on(list == index.variables.end() ? " " : list->second);
  for (size_t at = 1; at < symbols.size(); ++at) {
    const auto variable = index.variables.find(symbols[at]);
    if (variable == index.variables.end()) continue;
    const std::vector<Text> counts = split(after(variable->second, "c\"opsmith_mix ", "\\"), ' ');
    if (counts.size() == 2) core_counts[symbols[at - 1]] = counts;
  }

  std::string output;
  std::string call;
  for (const Text line : index.lines()) {
    if (line.starts_with(' ')) output += std::exchange(call, "");
    output.append(line) += '\n';
    const auto counts = line.starts_with("define ") ? core_counts.find(symbols_on(line).at(0)) : core_counts.end();
    if (counts == core_counts.end()) continue;
    call = "  call void @opsmith_declare_mix(i32 ";
    call.append(counts->second[0]).append(", i32 ").append(counts->second[1]) += ")\n";
  }
  return output + "declare void @opsmith_declare_mix(i32, i32)\n";
}

}  // namespace opsmith::emulator
