#include "sandbox/emulator/launch_rewrite.hpp"

#include <algorithm>
#include <optional>

#include "sandbox/emulator/tokens.hpp"

namespace opsmith::sandbox {
namespace {

// The kernel's name goes into a lambda, where overloads and template arguments resolve as in an ordinary call.
constexpr std::string_view before_kernel = "opsmith::emulator::launch([&](auto&... opsmith_arguments) { ";
constexpr std::string_view after_kernel = "(opsmith_arguments...); }, ";
constexpr std::string_view host_error =
    R"(_Pragma("GCC error \"<<<>>> is not C++, and only a kernel's source may use it; launch from a wrapper there\"") )";

// Far more than a kernel's name or launch configuration takes. It keeps malformed input from costing quadratic time.
constexpr size_t max_tokens_scanned = 512;

// Whether the token can be part of a kernel's name, and is not a keyword or the macro that is being defined.
bool is_name(const Tokens& tokens, size_t index) {
  const std::string_view token = tokens[index];
  if (!is_word(token)) return false;
  if (token == "operator" || token == "return" || token == "else" || token == "do") return false;
  return index == 0 || (tokens[index - 1] != "#" && tokens[index - 1] != "define");
}

// The `<` or `(` that the token at `close` closes.
std::optional<size_t> find_opener(const Tokens& tokens, size_t close) {
  int parentheses = 0;
  int angles = 0;
  for (size_t back = 0; back <= std::min(close, max_tokens_scanned); ++back) {
    const std::string_view token = tokens[close - back];
    if (token == ";") break;
    parentheses += int{token == ")"} - int{token == "("};
    if (parentheses == 0) angles += int{token == ">"} - int{token == "<"};
    if (parentheses == 0 && angles == 0) return close - back;
  }
  return std::nullopt;
}

// The first token of the kernel's name, which ends just before `end`.
std::optional<size_t> find_name_start(const Tokens& tokens, size_t end) {
  std::optional<size_t> start;
  while (end > 0) {
    size_t last = end - 1;
    const bool is_parenthesised = !start && tokens[last] == ")";
    if (tokens[last] == ">" || is_parenthesised) {
      const std::optional<size_t> opener = find_opener(tokens, last);
      if (!opener || *opener == 0 || !is_name(tokens, *opener - 1)) return is_parenthesised ? opener : start;
      last = *opener - 1;
    }
    if (!is_name(tokens, last)) break;
    start = last;
    if (last > 0 && tokens[last - 1] == "template") --last;
    if (last == 0 || (tokens[last - 1] != "::" && tokens[last - 1] != "##")) break;
    start = end = last - 1;
  }
  return start;
}

// The first token of the `>>>` that ends the configuration.
std::optional<size_t> find_configuration_end(const Tokens& tokens, size_t open) {
  int parentheses = 0;
  for (size_t i = open + 1; i + 3 < tokens.size() && i < open + max_tokens_scanned; ++i) {
    parentheses += int{tokens[i] == "("} - int{tokens[i] == ")"};
    if (parentheses < 0 || tokens[i] == ";" || tokens[i] == "<<<") break;
    const bool is_triple = tokens[i] == ">" && tokens[i + 1] == ">" && tokens[i + 2] == ">" &&
                           tokens[i + 2].data() == tokens[i].data() + 2;
    if (parentheses == 0 && is_triple && tokens[i + 3] != ">") return i;
  }
  return std::nullopt;
}

// The cube and vector cores that a qualifier at `index` asks for, as an initialiser; empty if it is no such qualifier.
std::string cores_of_qualifier(const Tokens& tokens, size_t index) {
  if (tokens[index] == "__vector__") return "{0, 1}";
  if (tokens[index] == "__cube__") return "{1, 0}";
  if (tokens[index] != "__mix__" || index + 5 >= tokens.size() || tokens[index + 5] != ")") return {};
  return "{" + std::string(tokens[index + 2]) + ", " + std::string(tokens[index + 4]) + "}";
}

// The `{` that opens the body of the function whose declaration holds the token at `index`.
std::optional<size_t> find_body(const Tokens& tokens, size_t index) {
  for (size_t i = index; i < std::min(tokens.size(), index + max_tokens_scanned); ++i) {
    if (tokens[i] == ";" || tokens[i] == "#" || tokens[i] == "<<<") break;
    if (tokens[i] == "{") return i;
  }
  return std::nullopt;
}

}  // namespace

std::string rewrite_launches(std::string_view source, bool is_host) {
  const Tokens tokens = tokenise(source);
  const auto offset_of = [&](size_t token) { return static_cast<size_t>(tokens[token].data() - source.data()); };
  std::string result;
  size_t copied = 0;
  size_t directive_end = 0;
  const auto replace = [&](size_t token, size_t length, std::string_view replacement) {
    result.append(source.substr(copied, offset_of(token) - copied)).append(replacement);
    copied = offset_of(token) + length;
  };
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "#" && offset_of(i) >= directive_end) {
      directive_end = offset_of(i) + line_length(source.substr(offset_of(i)));
    }
    if (const std::string cores = cores_of_qualifier(tokens, i); !cores.empty()) {
      const std::optional<size_t> body = find_body(tokens, i);
      // A macro that holds only the qualifier has nothing to do with the next function.
      const size_t end = offset_of(i) < directive_end ? directive_end : source.size();
      if (body && offset_of(*body) >= copied && offset_of(*body) < end) {
        replace(*body, 1, "{ ::opsmith::emulator::declare_task_type(" + cores + ");");
      }
    }
    if (tokens[i] != "<<<") continue;
    const std::optional<size_t> name = find_name_start(tokens, i);
    const std::optional<size_t> end = find_configuration_end(tokens, i);
    if (!name || !end || offset_of(*name) < copied) continue;
    replace(*name, 0, std::string(is_host ? host_error : "").append(before_kernel));
    replace(i, 3, after_kernel);
    replace(*end, 3, ")");
  }
  return result.append(source.substr(copied));
}

}  // namespace opsmith::sandbox
