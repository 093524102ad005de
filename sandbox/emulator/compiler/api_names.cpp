#include "sandbox/emulator/compiler/api_names.hpp"

#include <filesystem>
#include <fstream>
#include <map>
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

std::string nearest(Text name, const std::set<std::string>& real) {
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
  std::string owner{};  // a namespace, class or enum, as the toolkit names it
};

UnknownName unknown_name_in(Text message) {
  using Scope = UnknownName::Scope;
  const Text name = after(message, "'", "'");
  if (message.ends_with("' file not found")) return {Scope::header, name};
  if (message.starts_with("field designator")) {
    const Text type = after(after(message, " in type ", ""), "'", "'<");
    return {Scope::member, name, std::string(type.substr(type.rfind(' ') + 1))};  // It may be const.
  }
  for (const Text opening : {"no member named", "no template named", "no type named", "no namespace named",
                             "use of undeclared identifier", "unknown type name", "unknown template name"}) {
    if (!message.starts_with(opening)) continue;
    if (!contains(message, "' in ") || contains(message, "' in the global namespace"))
      return {Scope::unqualified, name};
    std::string owner(after(after(message, "' in ", ""), "'", "'<"));
    if (constexpr Text own = "opsmith::emulator"; owner.starts_with(own)) owner.replace(0, own.size(), "AscendC");
    return {contains(message, "' in namespace") ? Scope::library : Scope::member, name, owner};
  }
  return {};
}

bool is_capitals(Text name) {
  return std::ranges::none_of(name, [](unsigned char letter) { return std::islower(letter) != 0; });
}

bool opens_the_namespace(Text file) {
  std::ifstream stream{std::string(file)};
  for (std::string line; std::getline(stream, line);) {
    if (contains(line, "namespace AscendC") || contains(line, "namespace matmul")) return true;
  }
  return false;
}

class Explainer {
 public:
  Explainer(const std::string& headers, bool is_for_host)
      : headers_(headers),
        real_(std::filesystem::path(headers).replace_filename("real_names.txt")),
        is_for_host_(is_for_host) {}

  bool is_unemulated(const UnknownName& unknown, Text file) const {
    using Scope = UnknownName::Scope;
    const Text name = unknown.name;
    if (unknown.scope == Scope::header) {
      return std::ranges::any_of(real_.in("headers"), [&](Text real) { return name.starts_with(real); });
    }
    if (unknown.scope == Scope::unqualified) {
      // A constant such as ALIGN_SIZE is likelier the kernel's own, left out, unless it can see the library's.
      const bool is_constant = is_capitals(name);
      const auto sees = [&](Text scope) { return has(scope, name) && (!is_constant || opens_the_namespace(file)); };
      return has("::", name) || sees("AscendC") || (!is_constant && has("matmul_tiling", name));
    }
    const bool is_of_a_project = unknown.owner.starts_with("gert::") || unknown.owner.starts_with("ops::");
    return unknown.scope != Scope::none && has(is_of_a_project ? "operator project" : unknown.owner, name);
  }

  // A missing macro at the start of a source line. Where a declaration is due, clang's error does not name it.
  Text unemulated_macro_on(Text source) const {
    // Newer clangs put the line's number and a bar before it.
    source.remove_prefix(std::min(source.find_first_not_of(" \t|0123456789"), source.size()));
    const Text name = source.substr(0, std::ranges::find_if_not(source, is_word_letter) - source.begin());
    return is_capitals(name) && source.substr(name.size()).starts_with('(') && has("::", name) ? name : Text();
  }

  // Empty if there is nothing to add.
  std::string advice_on(const UnknownName& unknown) const {
    using Scope = UnknownName::Scope;
    const std::string name(unknown.name);
    if (unknown.scope == Scope::header) {
      return "the toolkit's headers for kernels are \"kernel_operator.h\" and, for the Matmul object, "
             "\"lib/matmul_intf.h\"";
    }
    const Text library = Text(unknown.owner).substr(0, unknown.owner.find(':'));
    if (unknown.scope == Scope::unqualified ? is_for_host_ : !is_among(library, libraries)) return {};
    if (unknown.scope == Scope::unqualified && is_among(name, libm_names)) {
      return "a kernel has no C library, and sqrt is its only scalar maths; use the vector calls, such as Exp and Ln";
    }
    if (std::isupper(name[0]) == 0) return {};
    const std::set<std::string> real = declared_names(headers_);
    const bool is_for_other_chips =
        has(unknown.scope == Scope::member ? "members on other chips" : "other chips", name);
    if (unknown.scope == Scope::unqualified && !is_for_other_chips && (real.contains(name) || contains(name, "_")))
      return {};
    std::string advice =
        name + (is_for_other_chips ? " exists only on other chips, not on Atlas A2 or A3" : " is no AscendC API there");
    for (const auto& [names, substitute] : substitutes) {
      if (is_among(name, names)) return advice.append("; use ").append(substitute);
    }
    return advice + ". The nearest real names are " + nearest(name, real);
  }

 private:
  static constexpr Text libraries = "AscendC matmul_tiling gert ops optiling platform_ascendc";

  bool has(Text scope, Text name) const {
    const bool is_for_kernels = scope == "::" || scope == "AscendC";
    if (is_for_kernels && real_.in("host " + std::string(scope)).contains(name)) return true;
    return !(is_for_kernels && is_for_host_) && real_.in(scope).contains(name);
  }

  std::string headers_;
  RealNames real_;
  bool is_for_host_;
};

}  // namespace

std::string explain_names(std::string_view log, const std::string& headers, bool is_for_host) {
  const Explainer explainer(headers, is_for_host);
  const std::vector<Text> lines = split(log, '\n');
  const auto unknown_on = [](Text line) { return unknown_name_in(after(line, "error: ", "")); };
  const auto file_and_line = [](Text line) { return line.substr(0, line.find(':', line.find(':') + 1)); };
  // A missing type can upset the parser first, so it answers for all errors on its line.
  std::map<Text, Text> missing;
  for (size_t at = 0; at < lines.size(); ++at) {
    const Text line = lines[at];
    if (!contains(line, "error: ")) continue;
    const UnknownName unknown = unknown_on(line);
    Text name = at + 1 < lines.size() ? explainer.unemulated_macro_on(lines[at + 1]) : Text();
    if (explainer.is_unemulated(unknown, line.substr(0, line.find(':')))) name = unknown.name;
    if (!name.empty()) missing.emplace(file_and_line(line), name);
  }
  std::string explained;
  std::string pending;
  for (const Text line : lines) {
    const size_t mark = line.find("error: ");
    const bool is_error = mark != Text::npos;
    if (is_error || line.ends_with(" generated.")) explained += std::exchange(pending, "");
    const std::string where(line.substr(0, line.rfind(':', mark) + 1));
    if (const auto real = missing.find(file_and_line(line)); is_error && real != missing.end()) {
      explained += where + " error: '" + std::string(real->second) + "' is a real API, but is not in the emulator\n";
    } else {
      explained.append(line) += '\n';
      if (const std::string advice = explainer.advice_on(unknown_on(line)); !advice.empty())
        pending = where + " note: " + advice + '\n';
    }
  }
  return explained + pending;
}

}  // namespace opsmith::emulator
