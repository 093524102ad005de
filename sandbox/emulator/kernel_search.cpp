#include "sandbox/emulator/kernel_search.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "sandbox/emulator/tokens.hpp"

namespace opsmith::sandbox {
namespace {

using Span = std::span<const std::string_view>;

struct Scope {
  std::string prefix = "::";
  bool has_c_linkage = false;
};

bool has(Span tokens, std::string_view token) {
  return std::ranges::find(tokens, token) != tokens.end();
}

Tokens without_directives(std::string_view source) {
  Tokens tokens;
  const char* directive_end = source.data();
  for (const std::string_view token : tokenise(source)) {
    if (token.data() < directive_end) continue;
    if (token == "#") {
      directive_end = token.data() + line_length(source.substr(token.data() - source.data()));
    } else {
      tokens.push_back(token);
    }
  }
  return tokens;
}

bool is_scalar_word(std::string_view word) {
  static const std::set<std::string_view> words{"bool",     "char",    "short",    "int",     "long",     "signed",
                                                "unsigned", "float",   "double",   "size_t",  "int8_t",   "uint8_t",
                                                "int16_t",  "int32_t", "uint16_t", "int64_t", "uint32_t", "uint64_t"};
  return words.contains(word);
}

KernelParameter read_parameter(Span tokens) {
  if (has(tokens, "*") || has(tokens, "GM_ADDR")) return {KernelParameter::Kind::pointer};
  std::string type;
  for (const std::string_view token : tokens) {
    if (is_scalar_word(token)) {
      type.append(type.empty() ? "" : " ").append(token);
    } else if (token != "const" && token != "std" && token != "::") {
      break;  // The parameter's name, or a type of the candidate's own.
    }
  }
  return {type.empty() ? KernelParameter::Kind::object : KernelParameter::Kind::scalar, type};
}

// `tokens` starts after the opening parenthesis.
std::vector<KernelParameter> read_parameters(Span tokens) {
  std::vector<KernelParameter> parameters;
  int depth = 0;
  for (size_t i = 0, start = 0; i < tokens.size() && depth >= 0; ++i) {
    depth += int{tokens[i] == "(" || tokens[i] == "<"} - int{tokens[i] == ")" || tokens[i] == ">"};
    if (depth > 0 || (depth == 0 && tokens[i] != ",")) continue;
    const Span parameter = tokens.subspan(start, i - start);
    const bool is_nothing = parameter.empty() || (parameter.size() == 1 && parameter[0] == "void");
    if (!is_nothing) parameters.push_back(read_parameter(parameter));
    start = i + 1;
  }
  return parameters;
}

// `head` is all of a definition before its `{`.
std::optional<KernelDefinition> read_kernel(Span head, const Scope& scope) {
  if (!has(head, "__global__") || has(head, "template")) return std::nullopt;
  int depth = 0;
  for (size_t i = 1; i < head.size(); ++i) {
    const std::string_view before = head[i - 1];
    if (head[i] == "(" && depth == 0 && is_word(before) && !before.starts_with("__")) {
      return KernelDefinition{std::string(before), scope.prefix, scope.has_c_linkage || has(head, "\"C\""),
                              read_parameters(head.subspan(i + 1))};
    }
    depth += int{head[i] == "("} - int{head[i] == ")"};
  }
  return std::nullopt;
}

Scope enter(Scope scope, Span head) {
  if (!head.empty() && head.back() == "\"C\"") scope.has_c_linkage = true;
  const auto keyword = std::ranges::find(head, "namespace");
  if (keyword != head.end() && keyword + 1 != head.end()) {
    for (const std::string_view token : Span(keyword + 1, head.end())) scope.prefix += token;
    scope.prefix += "::";
  }
  return scope;
}

}  // namespace

std::vector<KernelDefinition> find_kernels(std::string_view source) {
  const Tokens tokens = without_directives(source);
  std::vector<KernelDefinition> kernels;
  std::vector<Scope> scopes(1);
  for (size_t i = 0, start = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "{") {
      const Span head = Span(tokens).subspan(start, i - start);
      if (auto kernel = read_kernel(head, scopes.back())) kernels.push_back(std::move(*kernel));
      scopes.push_back(enter(scopes.back(), head));
    } else if (tokens[i] == "}") {
      if (scopes.size() > 1) scopes.pop_back();
    } else if (tokens[i] != ";") {
      continue;
    }
    start = i + 1;
  }
  return kernels;
}

}  // namespace opsmith::sandbox
