#include "sandbox/emulator/compiler/device_rules.hpp"

#include <filesystem>
#include <map>
#include <set>

#include "sandbox/emulator/compiler/llvm_module.hpp"
#include "sandbox/emulator/compiler/queue_rules.hpp"

namespace opsmith::emulator {
namespace {

constexpr size_t max_errors = 40;
constexpr Text word_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

// Of the functions that a module only declares: whether it is the emulator's, or one that the chip has too.
bool is_built_in(Text symbol) {
  const Text scope = symbol.substr(std::min(symbol.find_first_not_of("_ZNKTHW"), symbol.size()));
  return symbol.starts_with("llvm.") || symbol.starts_with("__cxa_") ||
         (symbol.starts_with("_Z") && scope.starts_with("7opsmith")) ||
         is_among(symbol, "printf sqrt abs memcpy memset __assert_fail _ZdlPv _ZdlPvm _ZSt9terminatev");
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
  Checker(Text text, std::string headers, DeviceSymbols& symbols)
      : module_(text), headers_(std::move(headers)), symbols_(symbols) {
    for (const auto& [symbol, function] : module_.functions) queue_rules_.add_symbol(symbol);
    for (const auto& [symbol, function] : module_.functions) {
      if (module_.is_marked(function) && !function.body.empty()) {
        symbols_.defined.emplace(symbol);
        check(function);
      }
      check_launches(symbol, function);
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

  // The functions that a line calls or points at, through tables too.
  std::vector<Text> functions_on(Text line) const {
    std::vector<Text> found;
    std::set<Text> seen;
    for (std::vector<Text> unread{line}; !unread.empty();) {
      const Text next = unread.back();
      unread.pop_back();
      for (const Text symbol : symbols_on(next)) {
        if (!seen.insert(symbol).second) continue;
        if (module_.functions.contains(symbol)) found.push_back(symbol);
        if (module_.variables.contains(symbol)) unread.push_back(module_.variables.at(symbol));
      }
    }
    return found;
  }

  std::vector<Text> functions_used_by(const Function& function) const {
    std::vector<Text> found;
    for (const Text line : function.body) std::ranges::copy(functions_on(line), std::back_inserter(found));
    return found;
  }

  // Notes that it is used, if another source must define it.
  bool use_as_device_function(Text symbol) {
    const Function& function = module_.functions.at(symbol);
    if (module_.is_marked(function) && function.body.empty()) symbols_.undefined.emplace(symbol);
    return module_.is_marked(function);
  }

  bool runs_only_on_the_host(Text symbol) {
    if (use_as_device_function(symbol)) return false;
    const Function& function = module_.functions.at(symbol);
    if (function.body.empty()) return !is_built_in(symbol);
    if (const auto [known, is_new] = host_only_.try_emplace(symbol, false); !is_new) return known->second;
    const Origin origin = origin_of(function);
    if (origin == Origin::candidate) {
      if (!needs_no_mark(symbol, function)) return host_only_[symbol] = true;
      check(function);
      return false;
    }
    if (origin == Origin::system && is_among(name_of(symbol, function), "sqrt abs")) return false;
    // The emulator's templates may use the host, but they may also call back into the candidate.
    bool uses_the_host = module_.place_of(function.head).file.ends_with("/cmath");
    for (const Text used : functions_used_by(function)) {
      const Function& target = module_.functions.at(used);
      if (origin == Origin::emulator && origin_of(target) == Origin::candidate) check(target);
      uses_the_host |= runs_only_on_the_host(used);
    }
    return host_only_[symbol] = uses_the_host && origin != Origin::emulator;
  }

  // The emulator would run any function as a kernel. `<<<>>>` becomes a lambda that `launch` calls, an operator
  // project's kernel is called by `call_with_addresses`, and one that is found by its name is given to `entry_of`.
  void check_launches(Text symbol, const Function& function) {
    const bool is_in_launch = symbol.starts_with("_ZZ") && contains(symbol, "ZN7opsmith8emulator6launchI");
    if (origin_of(function) == Origin::emulator) {
      if (symbol.starts_with("_ZN7opsmith8emulator19call_with_addresses"))
        require_a_kernel(functions_used_by(function), nullptr);
      for (const Text used : is_in_launch ? functions_used_by(function) : std::vector<Text>()) {
        const Function& lambda = module_.functions.at(used);
        const auto calls_a_pointer = [](Text line) { return is_call(line) && !contains(line, "@"); };
        if (origin_of(lambda) == Origin::candidate && used.starts_with("_ZZ") &&
            std::ranges::none_of(lambda.body, calls_a_pointer))
          require_a_kernel(functions_used_by(lambda), &lambda);
      }
      return;
    }
    for (const Text line : function.body) {
      if (contains(line, "@_ZN7opsmith8emulator8entry_of")) require_a_kernel(functions_on(line), nullptr);
    }
  }

  // The others may convert its arguments. Without a `caller`, the error is at the last one's definition.
  void require_a_kernel(const std::vector<Text>& used, const Function* caller) {
    if (used.empty() || std::ranges::any_of(used, [&](Text symbol) { return use_as_device_function(symbol); })) return;
    add(module_.place_of((caller != nullptr ? *caller : module_.functions.at(used.back())).head),
        "a function that is not __global__ is launched as a kernel",
        "declare the kernel __global__ __aicore__; host code cannot run on the device");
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
      for (const Text callee : functions_on(instruction)) {
        const Function& target = module_.functions.at(callee);
        if (const std::string error = queue_rules_.objection_to(callee, name_of(callee, target)); !error.empty()) {
          add(place, error,
              "TQue<position, 0> takes AllocTensor<T>(tensor) and DeQue<T>(tensor); any other depth takes "
              "tensor = AllocTensor<T>() and tensor = DeQue<T>()");
        }
        if (!runs_only_on_the_host(callee)) continue;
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
  DeviceSymbols& symbols_;
  QueueRules queue_rules_;
  std::map<std::string, Origin> origins_;
  std::map<Text, bool> host_only_;
  std::set<const Function*> checked_;
  std::map<Place, int> last_lines_;  // of each device function
  std::map<Place, std::string> errors_;
};

}  // namespace

std::string check_device_code(std::string_view module, std::string_view address_space_errors,
                              const std::string& headers, DeviceSymbols& symbols) {
  Checker checker(module, headers, symbols);
  checker.add_address_space_errors(address_space_errors);
  return checker.errors();
}

}  // namespace opsmith::emulator
