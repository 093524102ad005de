#include "sandbox/emulator/compiler/core_builds.hpp"

#include <map>
#include <set>

#include "sandbox/emulator/compiler/lines.hpp"

namespace opsmith::emulator {
namespace {

using Text = std::string_view;
using Symbols = std::set<Text>;

constexpr Text kernel_mark = R"( section ".text.opsmith_kernel")";

std::string with_suffix(Text line, const Symbols& symbols, Text suffix) {
  std::string result;
  const char* copied = line.data();
  for (const Text symbol : symbols_on(line)) {
    if (!symbols.contains(symbol)) continue;
    result.append(copied, symbol.end()).append(suffix);
    copied = symbol.end();
  }
  return result.append(copied, line.end());
}

struct Build {
  explicit Build(Text text) : lines(split(text, '\n')) {
    Text function;
    for (const Text line : lines) {
      const std::vector<Text> symbols = symbols_on(line);
      if (symbols.empty() || symbols[0].starts_with("llvm.")) continue;
      if (line.starts_with(' ')) uses[function].insert(symbols.begin(), symbols.end());
      if (line.starts_with("define ")) function = symbols[0];
      if (line.starts_with("define ") && contains(line, kernel_mark)) kernels.insert(function);
      const bool may_define = line.starts_with("define ") || line.starts_with('@') || line.starts_with('$');
      const Text linkage = after(line, line.starts_with("define ") ? "define " : " = ", " ");
      if (may_define && !is_among(linkage, "external extern_weak available_externally")) defined.insert(symbols[0]);
    }
  }

  bool multiplies_matrices(Text kernel) const {
    Symbols seen{kernel};
    for (std::vector<Text> left{kernel}; !left.empty();) {
      const Text symbol = left.back();
      left.pop_back();
      if (symbol.starts_with("_ZN7AscendC4Mmad")) return true;
      if (symbol.starts_with("_ZN7AscendC") && contains(symbol, "Matmul") && contains(symbol, "Iterate")) return true;
      const auto used = uses.find(symbol);
      if (used == uses.end()) continue;
      for (const Text next : used->second) {
        if (seen.insert(next).second) left.push_back(next);
      }
    }
    return false;
  }

  std::vector<Text> lines;
  Symbols defined;
  Symbols kernels;
  std::map<Text, Symbols> uses;
};

// A function's head, cut around its name and parameters: `define weak_odr void` `@k` `(i8* %0)` ` #1 comdat {`.
struct Head {
  explicit Head(Text line) : name(symbols_on(line)[0]), linkage(line.substr(0, line.find('@'))) {
    const size_t open = line.find('(', name.end() - line.data());
    size_t end = open + 1;
    for (int depth = 1; depth > 0; ++end) {
      if (line.at(end) == '"') end = line.find('"', end + 1);
      depth += int{line.at(end) == '('} - int{line.at(end) == ')'};
    }
    parameters = line.substr(open, end - open);
    rest = line.substr(end);
  }

  std::string signature(Text suffix) const {
    return "@\"" + std::string(name).append(suffix) + '"' + std::string(parameters);
  }

  // What follows the parameters, for a function that is in no group.
  std::string ungrouped_rest() const {
    std::string text(rest);
    constexpr Text group = " comdat";
    if (const size_t at = text.find(group); at != Text::npos) text.erase(at, group.size());
    return text;
  }

  Text name;
  Text linkage;
  Text parameters;
  Text rest;
};

// Takes the kernel's name, and calls the build for the core that it is on.
std::string dispatcher(const Head& kernel, Text cube_suffix, bool needs_cube_cores) {
  return "declare hidden void " + kernel.signature(cube_suffix) + '\n' + std::string(kernel.linkage) +
         kernel.signature("") +
         " {\nentry:\n  %opsmith.is_cube = call zeroext i1 @opsmith_takes_cube_build(i1 zeroext " +
         (needs_cube_cores ? "true" : "false") +
         ")\n  br i1 %opsmith.is_cube, label %opsmith.cube, label %opsmith.vector\nopsmith.cube:\n  call void " +
         kernel.signature(cube_suffix) + "\n  ret void\nopsmith.vector:\n  call void " + kernel.signature(".vector") +
         "\n  ret void\n}\n";
}

}  // namespace

CoreBuilds join_builds(std::string_view vector_text, std::string_view cube_text) {
  const Build vector(vector_text);
  const Build cube(cube_text);
  // Two sources may each have a private kernel of the same name.
  const std::string suffix = ".cube." + std::to_string(std::hash<Text>()(cube_text));
  const auto starts_a_shared_kernel = [&](Text line) {
    return line.starts_with("define ") && vector.kernels.contains(symbols_on(line)[0]) &&
           cube.kernels.contains(symbols_on(line)[0]);
  };
  CoreBuilds joined;
  for (const Text line : vector.lines) {
    if (starts_a_shared_kernel(line)) {
      const Head kernel(line);
      // Vector cores alone would never show that such a kernel is mixed.
      const bool needs_cube_cores = cube.multiplies_matrices(kernel.name) && !vector.multiplies_matrices(kernel.name);
      joined.vector += dispatcher(kernel, suffix, needs_cube_cores) + "define internal void " +
                       kernel.signature(".vector") + kernel.ungrouped_rest() + '\n';
    } else {
      joined.vector.append(line) += '\n';
    }
  }
  joined.vector += "declare zeroext i1 @opsmith_takes_cube_build(i1 zeroext)\n";
  for (const Text line : cube.lines) {
    if (line.starts_with("@llvm.global_")) continue;
    const std::string renamed = with_suffix(line, cube.defined, suffix);
    if (starts_a_shared_kernel(line)) {
      const Head kernel(renamed);
      joined.cube += "define hidden void " + kernel.signature("") + kernel.ungrouped_rest() + '\n';
    } else {
      joined.cube += renamed + '\n';
    }
  }
  return joined;
}

bool may_hide_cube_work(std::string_view module) {
  const auto has = [&](Text symbol) { return contains(module, symbol); };
  return has("is_on_a_cube_core") && (has("@_ZN7AscendC4Mmad") || has("@_ZN7AscendC10MatmulImpl")) &&
         !has("name_task_type") && !has("declare_task_type");
}

std::string source_of(std::string_view module) {
  return unescaped(after(module, "source_filename = \"", "\""));
}

}  // namespace opsmith::emulator
