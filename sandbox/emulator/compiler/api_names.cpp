#include "sandbox/emulator/compiler/api_names.hpp"

#include <filesystem>
#include <fstream>

#include <set>
#include <utility>

#include "sandbox/emulator/compiler/lines.hpp"
#include "sandbox/emulator/compiler/real_names.hpp"

namespace opsmith::emulator {
namespace {

using Text = std::string_view;

constexpr size_t max_suggestions = 3;

// What is meant by names that spelling alone would not lead away from.
constexpr std::pair<Text, Text> substitutes[] = {
    {"Subs", "Adds with the negated scalar"},
    {"Divs", "Muls with the scalar's reciprocal"},
    {"Neg Negate", "Muls by -1"},
    {"Clamp Clip", "Maxs, then Mins"},
    {"Where", "Compare, then Select"},
    {"Prelu", "LeakyRelu"},
    {"Rint", "Round"},
    {"Fma", "MulAddDst or FusedMulAdd"},
    {"AtomicAdd", "SetAtomicAdd, then DataCopy"},
    {"SetZero Zero Zeros Memset Set SetValue Dup Dups", "Duplicate"},
    {"ReduceAdd", "ReduceSum"},
    {"Log1p", "Adds, then Ln"},
    {"Pow Pows", "Power"},
    {"Maximum Maximums", "Max or Maxs"},
    {"Minimum Minimums", "Min or Mins"},
    {"Matmul MatMul MatmulType", "the Matmul object of \"lib/matmul_intf.h\""},
};

constexpr Text libm_names =
    "exp expf log logf log1pf pow powf tanh tanhf erf erff fabs fabsf fmaxf fminf floorf ceilf sqrtf rsqrtf sinf cosf";

bool is_word_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_';
}

// The capitalised names that the headers declare, directly or as a macro's first argument.
std::set<std::string> declared_names(const std::string& headers) {
  std::set<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(headers + "/ascendc", ignored)) {
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      const Text code = Text(line).substr(0, std::min(line.find("//"), line.find('"')));
      for (size_t start = 0, end = 0; start < code.size(); start = end + 1) {
        end = std::find_if_not(code.begin() + start, code.end(), is_word_letter) - code.begin();
        const Text before = code.substr(0, start);
        const Text word = code.substr(start, end - start);
        const bool is_declared = (code.substr(end).starts_with('(') && before.ends_with(' ')) ||
                                 before.ends_with("class ") || before.ends_with("struct ") ||
                                 (before.ends_with('(') && contains(before, "OPSMITH_"));
        if (is_declared && word.size() > 1 && std::isupper(word[0]) != 0 && !contains(word, "_") && word != "Name")
          names.emplace(word);
      }
    }
  }
  return names;
}

// Edits that ignore case. Those at the end of the longer name cost less, since names are often cut short or extended.
size_t distance(Text a, Text b) {
  constexpr size_t edit = 4;
  if (a.size() > b.size()) std::swap(a, b);
  std::vector<size_t> row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j * edit;
  for (size_t i = 1; i <= a.size(); ++i) {
    size_t diagonal = std::exchange(row[0], i * edit);
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t change = diagonal + (std::tolower(a[i - 1]) == std::tolower(b[j - 1]) ? 0 : edit);
      diagonal = std::exchange(row[j], std::min({change, row[j] + edit, row[j - 1] + (i == a.size() ? 1 : edit)}));
    }
  }
  return row.back();
}

std::string nearest(Text name, std::set<std::string> real) {
  for (const Text other : split(unemulated_names, ' ')) real.emplace(other);
  std::set<std::pair<size_t, std::string>> ranked;
  for (const std::string& other : real) ranked.emplace(distance(name, other), other);
  std::string list;
  size_t count = 0;
  for (const auto& [cost, other] : ranked) {
    if (count++ < max_suggestions) list += (list.empty() ? "" : ", ") + other;
  }
  return list;
}

struct UnknownName {
  enum class Scope { none, unqualified, library, member, header };

  Scope scope = Scope::none;
  Text name;
  bool is_of_a_tensor = false;
};

UnknownName unknown_name_in(Text message) {
  using Scope = UnknownName::Scope;
  const Text name = after(message, "'", "'");
  if (message.ends_with("' file not found")) return {Scope::header, name};
  for (const Text opening :
       {"no member named", "no template named", "no type named", "use of undeclared identifier", "unknown type name"}) {
    if (!message.starts_with(opening)) continue;
    if (!contains(message, "' in ")) return {Scope::unqualified, name};
    const Text owner = after(after(message, "' in ", ""), "'", "':");
    if (!is_among(owner, "AscendC matmul matmul_tiling gert ops optiling platform_ascendc") &&
        !contains(owner, "Tensor<"))
      break;
    return {contains(message, "' in namespace") ? Scope::library : Scope::member, name, contains(message, "Tensor<")};
  }
  return {};
}

bool is_unemulated(const UnknownName& unknown) {
  using Scope = UnknownName::Scope;
  if (unknown.scope == Scope::header) return is_among(unknown.name, unemulated_headers);
  if (unknown.scope == Scope::member)
    return is_among(unknown.name, unknown.is_of_a_tensor ? unemulated_tensor_members : unemulated_members);
  return unknown.scope != Scope::none &&
         (is_among(unknown.name, unemulated_names) || is_among(unknown.name, unemulated_host_names));
}

// Empty if there is nothing to add.
std::string advice_on(const UnknownName& unknown, const std::string& headers) {
  using Scope = UnknownName::Scope;
  const std::string name(unknown.name);
  if (unknown.scope == Scope::header) {
    return "the toolkit's headers for kernels are \"kernel_operator.h\" and, for the Matmul object, "
           "\"lib/matmul_intf.h\"";
  }
  if (unknown.scope == Scope::unqualified && is_among(name, libm_names)) {
    return "a kernel has no C library, and sqrt is its only scalar maths; use the vector calls, such as Exp and Ln";
  }
  if (unknown.scope == Scope::none || std::isupper(name[0]) == 0) return {};
  const std::set<std::string> real = declared_names(headers);
  const bool is_for_other_chips = is_among(name, unknown.scope == Scope::member ? members_not_on_a2 : names_not_on_a2);
  if (unknown.scope == Scope::unqualified && !is_for_other_chips && (real.contains(name) || contains(name, "_")))
    return {};
  std::string advice =
      name + (is_for_other_chips ? " exists only on other chips, not on Atlas A2 or A3" : " is no AscendC API there");
  for (const auto& [names, substitute] : substitutes) {
    if (is_among(name, names)) return advice.append("; use ").append(substitute);
  }
  return advice + ". The nearest real names are " + nearest(name, real);
}

}  // namespace

std::string explain_names(std::string_view log, const std::string& headers) {
  std::string explained;
  std::string pending;
  for (const Text line : split(log, '\n')) {
    const size_t mark = line.find("error: ");
    if (mark != Text::npos || line.ends_with(" generated.")) explained += std::exchange(pending, "");
    const UnknownName unknown = unknown_name_in(after(line, "error: ", ""));
    const std::string where(line.substr(0, line.rfind(':', mark) + 1));
    if (is_unemulated(unknown)) {
      explained += where + " error: '" + std::string(unknown.name) + "' is a real API, but is not in the emulator\n";
      continue;
    }
    explained.append(line) += '\n';
    if (const std::string advice = advice_on(unknown, headers); !advice.empty())
      pending = where + " note: " + advice + '\n';
  }
  return explained + pending;
}

}  // namespace opsmith::emulator
