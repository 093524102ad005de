// A module in LLVM's text form, as clang writes it.
#pragma once

#include <fstream>
#include <map>
#include <set>
#include <span>
#include <unordered_map>

#include "sandbox/emulator/compiler/lines.hpp"

namespace opsmith::emulator {

using Text = std::string_view;

inline int number_in(Text digits) {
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
      if (line->starts_with('@')) variables[symbols_on(*line).at(0)] = *line;
      if (line->starts_with("declare ")) functions[symbols_on(*line).at(0)] = {*line, {}};
      if (!line->starts_with("define ")) continue;
      const auto end = std::find(line, lines_.end(), "}");
      functions[symbols_on(*line).at(0)] = {*line, {line + 1, end}};
      line = end - 1;
    }
  }

  bool is_marked(const Function& function) const { return hot_groups_.contains(after(function.head, " #", " ")); }

  // Of a function's head, or an instruction.
  Text debug_info(Text line) const { return node(after(line, "!dbg !", ", ")); }

  Place place_of(Text line) const { return place_in(debug_info(line)); }

  // Where the loop starts that this branch closes. It has no line if the branch closes none.
  Place place_of_loop(Text branch) const {
    const Text members = after(node(after(branch, "!llvm.loop !", ", ")), "{", "}");
    return place_in(node(after(members, ", !", ",")));
  }

  const std::vector<Text>& lines() const { return lines_; }

  std::map<Text, Function> functions;
  std::map<Text, Text> variables;

 private:
  Place place_in(Text info) const {
    const Text scope = contains(info, " file: !") ? info : node(after(info, "scope: !", ",)"));
    return {unescaped(after(node(after(scope, " file: !", ",)")), "filename: \"", "\"")),
            number_in(after(info, "line: ", ",)")), number_in(after(info, "column: ", ",)"))};
  }

  Text node(Text id) const {
    const auto found = metadata_.find(id);
    return found != metadata_.end() ? found->second : Text();
  }

  std::vector<Text> lines_;
  std::unordered_map<Text, Text> metadata_;
  std::set<Text> hot_groups_;
};

inline Text operation_of(Text instruction) {
  return contains(instruction, " = ") ? after(instruction, " = ", " ") : after(instruction, "  ", " ");
}

inline bool is_call(Text instruction) {
  return is_among(operation_of(instruction), "call invoke");
}

}  // namespace opsmith::emulator
