#include "sandbox/emulator/compiler/device_rules.hpp"

#include <charconv>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <span>
#include <unordered_map>

#include "sandbox/emulator/compiler/lines.hpp"

namespace opsmith::emulator {
namespace {

using Text = std::string_view;

constexpr size_t max_errors = 40;
constexpr Text word_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

int number_in(Text digits) {
  int number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

struct Place {
  std::string file;
  int line = 0;
  int column = 0;

  auto operator<=>(const Place&) const = default;

  std::string source() const {
    std::ifstream stream(file);
    std::string text;
    for (int read = 0; read < line; ++read) {
      if (!std::getline(stream, text)) return {};
    }
    return text;
  }
};

struct Function {
  Text head;
  std::span<const Text> body;  // empty for a declaration
};

// Indexes LLVM's text form, which has one entity on each line.
class Module {
 public:
  explicit Module(Text text) : lines_(split(text, '\n')) {
    for (auto line = lines_.begin(); line != lines_.end(); ++line) {
      if (line->starts_with('!')) metadata_[after(*line, "!", " ")] = *line;
      if (line->starts_with("attributes ") && contains(*line, " hot ")) hot_groups_.insert(after(*line, "#", " "));
      if (line->starts_with("declare ")) functions[after(*line, "@", "(")] = {*line, {}};
      if (!line->starts_with("define ")) continue;
      const auto end = std::find(line, lines_.end(), "}");
      functions[after(*line, "@", "(")] = {*line, {line + 1, end}};
      line = end - 1;
    }
  }

  bool is_marked(const Function& function) const { return hot_groups_.contains(after(function.head, " #", " ")); }

  // Of a function's head, or an instruction.
  Text debug_info(Text line) const { return node(after(line, "!dbg !", ", ")); }

  Place place_of(Text line) const {
    const Text info = debug_info(line);
    const Text scope = contains(info, " file: !") ? info : node(after(info, "scope: !", ",)"));
    return {unescaped(after(node(after(scope, " file: !", ",)")), "filename: \"", "\"")),
            number_in(after(info, "line: ", ",)")), number_in(after(info, "column: ", ",)"))};
  }

  std::map<Text, Function> functions;

 private:
  Text node(Text id) const {
    const auto found = metadata_.find(id);
    return found != metadata_.end() ? found->second : Text();
  }

  std::vector<Text> lines_;
  std::unordered_map<Text, Text> metadata_;
  std::set<Text> hot_groups_;
};

Text operation_of(Text instruction) {
  return contains(instruction, " = ") ? after(instruction, " = ", " ") : after(instruction, "  ", " ");
}

// The symbol that an instruction calls, if any.
Text callee_of(Text instruction) {
  if (!is_among(operation_of(instruction), "call invoke")) return {};
  return after(instruction, "@", "(, ");
}

// The type of the cast whose operand is at `place`, or nothing if the conversion there is implicit.
std::string written_cast_at(const Place& place) {
  const std::string line = place.source();
  const auto trimmed = [](Text text) { return text.substr(0, text.find_last_not_of(' ') + 1); };
  const auto type_ending = [&](Text before) -> std::string {
    before = trimmed(before);
    if (before.ends_with(')'))
      return std::string(after(before.substr(std::min(before.rfind('('), before.size())), "(", ")"));
    if (const size_t cast = before.rfind("_cast<");
        before.ends_with('>') && cast != Text::npos && !contains(before.substr(cast), "(")) {
      return std::string(before.substr(cast + Text("_cast<").size()));
    }
    const Text word = before.substr(before.find_last_not_of(word_letters) + 1);
    return std::string(is_among(word, "float double half unsigned size_t") || word.starts_with("uint") ? word : "");
  };
  const Text before = Text(line).substr(0, std::max(place.column - 1, 0));
  // `(float)a.b` is located at b.
  const Text operand_start = trimmed(before.substr(0, before.find_last_not_of(std::string(word_letters) + ".:->") + 1));
  if (operand_start.ends_with(')') &&
      (line[before.size()] == '(' || contains(word_letters, {line.c_str() + before.size(), 1})))
    return type_ending(operand_start);
  // `float f = n;` counts as a cast.
  const bool is_whole_value = line.find_first_not_of(word_letters, before.size()) == line.find(';', before.size());
  if (operand_start.ends_with(" =") && is_whole_value) {
    const Text target = trimmed(operand_start.substr(0, operand_start.size() - 1));
    return type_ending(target.substr(0, target.find_last_not_of(word_letters) + 1));
  }
  int depth = 0;
  for (size_t at = before.size(); at-- > 0;) {
    depth += int{before[at] == ')'} - int{before[at] == '('};
    if (depth < 0) return type_ending(before.substr(0, at));
  }
  return {};
}

// The device compiler objects only to casts that are written out, not to the promotions of arithmetic.
bool is_written_out(Text operation, const Place& place) {
  const std::string type = written_cast_at(place);
  const bool is_integer = contains(type, "int") || contains(type, "size_t") || contains(type, "unsigned");
  return !type.empty() && (operation.starts_with("fpto") ? !contains(type, "float") : !is_integer);
}

// The device compiler's objection to an instruction, and what to do about it.
std::pair<Text, Text> objection_to(Text instruction, const Place& place) {
  const Text operation = operation_of(instruction);
  const bool has_double = contains(instruction, " double ") || contains(instruction, " double,");
  constexpr Text about_double = "use float, and end each floating literal with f, as in 0.5f";
  if (has_double && is_among(operation, "fpext fptrunc sitofp uitofp fptosi fptoui") &&
      is_written_out(operation, place)) {
    return {"cast to/from double precision floating variable is not allowed in aicore function", about_double};
  }
  if (has_double && (is_among(operation, "fadd fsub fmul fdiv fneg fcmp") || contains(instruction, "@llvm.fmuladd"))) {
    return {"double precision operation is not allowed in aicore function", about_double};
  }
  if ((operation == "fptoui" || (operation == "uitofp" && !contains(instruction, " i1 "))) &&
      is_written_out(operation, place)) {
    return {"cast between floating and unsigned integer variable is not allowed in aicore function",
            "go through a signed type, as in static_cast<float>(static_cast<int32_t>(n)), or convert on the host"};
  }
  if (operation == "addrspacecast" && instruction.find("addrspace(1)") < instruction.find(" to ")) {
    return {"casting a '__gm__' pointer to a type without '__gm__' is not allowed in aicore function",
            "keep the qualifier, as in (__gm__ float*)x"};
  }
  return {};
}

class Checker {
 public:
  Checker(Text text, std::string headers) : module_(text), headers_(std::move(headers)) {
    for (const auto& [symbol, function] : module_.functions) {
      if (module_.is_marked(function) && origin_of(function) == Origin::candidate) check(function);
    }
  }

  // Keeps those that are about a pointer in a device function.
  void add_address_space_errors(Text log) {
    Place place;
    for (const Text line : split(log, '\n')) {
      const std::vector<Text> parts = split(line, ':');
      const bool is_error = parts.size() > 4 && parts[3] == " error";
      if (is_error) place = {std::string(parts[0]), number_in(parts[1]), number_in(parts[2])};
      std::string message(after(line, is_error ? " error: " : " note: ", ""));
      constexpr Text spelling = "__attribute__((address_space(1)))";
      for (size_t at = 0; (at = message.find(spelling)) != Text::npos;) message.replace(at, spelling.size(), "__gm__");
      const bool drops =
          is_error ? contains(message, "__gm__") && contains(message, "*'") && contains(message, "cast from")
                   : message.starts_with("candidate function not viable: cannot pass pointer to address space '1'");
      const bool assigns = is_error && contains(message, "__gm__") && contains(message, "*'") &&
                           (message.starts_with("cannot initialize") || contains(message, "assigning"));
      if ((drops || assigns) && is_in_device_function(place)) {
        add(place, message + " in aicore function", "a pointer to global memory must keep its __gm__ qualifier");
      }
    }
  }

  std::string errors() const {
    std::string text;
    size_t count = 0;
    for (const auto& [place, error] : errors_) {
      if (++count <= max_errors) text += error;
    }
    return count == 0 ? "" : text + std::to_string(count) + (count == 1 ? " error" : " errors") + " generated.\n";
  }

 private:
  enum class Origin { emulator, system, candidate, elsewhere };

  Origin origin_of(const Function& function) {
    const std::string file = module_.place_of(function.head).file;
    if (function.body.empty() || file.empty()) return Origin::elsewhere;
    const auto [known, is_new] = origins_.try_emplace(file, Origin::candidate);
    if (is_new) {
      std::error_code ignored;
      const std::string path = std::filesystem::weakly_canonical(file, ignored);
      if (contains(path, "/include/c++/") || path.starts_with("/usr/include/")) known->second = Origin::system;
      if (path.starts_with(headers_)) known->second = Origin::emulator;
    }
    return known->second;
  }

  std::string name_of(Text symbol, const Function& function) const {
    if (symbol.starts_with("_Zn")) return "operator new";
    const Text name = after(module_.debug_info(function.head), "name: \"", "\"<");
    return std::string(name.empty() ? symbol : name);
  }

  // The device compiler takes constexpr functions, lambdas and implicit members as they are.
  bool needs_no_mark(Text symbol, const Function& function) const {
    const std::string name = name_of(symbol, function);
    const bool is_special = contains(symbol, "C2E") || contains(symbol, "C1E") || name.starts_with('~');
    if (is_special || name.starts_with("operator") || name.starts_with("__")) return true;
    Place place = module_.place_of(function.head);
    if (contains(place.source(), "constexpr")) return true;
    --place.line;
    return contains(place.source(), "constexpr") && !contains(place.source(), ";");
  }

  bool runs_only_on_the_host(Text symbol) {
    const auto found = module_.functions.find(symbol);
    if (found == module_.functions.end() || module_.is_marked(found->second)) return false;
    const Function& function = found->second;
    switch (origin_of(function)) {
      case Origin::emulator:
        return false;
      case Origin::candidate:
        if (!needs_no_mark(symbol, function)) return true;
        check(function);
        return false;
      case Origin::system:
        if (is_among(name_of(symbol, function), "sqrt abs")) return false;
        if (module_.place_of(function.head).file.ends_with("/cmath")) return true;
        if (const auto [known, is_new] = host_only_.try_emplace(symbol, false); !is_new) return known->second;
        return host_only_[symbol] = std::ranges::any_of(
                   function.body, [&](Text line) { return runs_only_on_the_host(callee_of(line)); });
      case Origin::elsewhere:
        return function.body.empty() && !symbol.starts_with("llvm.") && !symbol.starts_with("__") &&
               !contains(symbol, "7opsmith") && !is_among(symbol, "printf sqrt abs memcpy memset _ZdlPv _ZdlPvm");
    }
    return false;
  }

  void check(const Function& function) {
    const Place start = module_.place_of(function.head);
    if (!checked_.insert(&function).second) return;
    int& last_line = last_lines_[{start.file, start.line}];
    for (auto next = function.body.begin(); next != function.body.end();) {
      const Text instruction = *next++;
      // A call that may throw takes two lines, and the second has its place.
      const bool goes_on = next != function.body.end() && contains(instruction, " invoke ");
      const Place place = module_.place_of(goes_on ? *next : instruction);
      if (place.file == start.file) last_line = std::max(last_line, place.line);
      if (const auto [error, advice] = objection_to(instruction, place); !error.empty()) {
        add(place.line != 0 ? place : start, std::string(error), advice);
      }
      if (const Text callee = callee_of(instruction); runs_only_on_the_host(callee)) {
        const Function& target = module_.functions.at(callee);
        add(place, "no matching function for call to '" + name_of(callee, target) + "'",
            origin_of(target) == Origin::candidate
                ? "candidate function not viable: call to [host] function from [aicore] function; declare it "
                  "__aicore__ inline"
                : "candidate function not viable: call to [host] function from [aicore] function. A kernel has no C or "
                  "C++ library, and sqrt is its only scalar maths; use the vector calls, such as Exp and Ln");
      }
    }
  }

  bool is_in_device_function(const Place& place) const {
    return std::ranges::any_of(last_lines_, [&](const auto& function) {
      return function.first.file == place.file && function.first.line <= place.line && place.line <= function.second;
    });
  }

  void add(const Place& place, const std::string& error, Text advice) {
    const std::string where = place.file + ':' + std::to_string(place.line) + ':' + std::to_string(place.column) + ": ";
    const std::string source = place.source();
    const std::string quote =
        source.empty() ? "" : source + '\n' + std::string(std::max(place.column - 1, 0), ' ') + "^\n";
    errors_.try_emplace({place.file, place.line},
                        where + "error: " + error + '\n' + quote + where + "note: " + std::string(advice) + '\n');
  }

  Module module_;
  std::string headers_;
  std::map<std::string, Origin> origins_;
  std::map<Text, bool> host_only_;
  std::set<const Function*> checked_;
  std::map<Place, int> last_lines_;  // of each device function
  std::map<Place, std::string> errors_;
};

}  // namespace

std::string check_device_code(std::string_view module, std::string_view address_space_errors,
                              const std::string& headers) {
  Checker checker(module, headers);
  checker.add_address_space_errors(address_space_errors);
  return checker.errors();
}

}  // namespace opsmith::emulator
