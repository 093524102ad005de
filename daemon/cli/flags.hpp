#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace CLI {
class App;
}

namespace opsmith::daemon {

using Arguments = std::span<char* const>;

/// One command's flags. Values stay text, so that each command can say exactly what is wrong with one.
/// It keeps CLI11, which is slow to compile, to one source file.
class Flags {
 public:
  Flags(const std::string& command, const std::string& summary);
  ~Flags();

  /// A name without dashes is a positional argument. When a flag is repeated, the last one counts.
  /// One with no help is not listed.
  void value(const std::string& name, const std::string& placeholder, const std::string& help);
  void repeatable(const std::string& name, const std::string& placeholder, const std::string& help);
  void toggle(const std::string& name, const std::string& help);
  /// Has `parse` leave what it does not know for `unknown`.
  void keep_unknown() { keeps_unknown_ = true; }

  /// Returns false if it printed the help instead. Throws on what it does not know.
  /// The man page and the completions are made from what `--help-json` prints.
  bool parse(Arguments arguments);
  /// Throws the error for a word that belongs to no flag.
  [[noreturn]] void refuse_extra(const std::string& extra) const;

  bool has(const std::string& name) const;
  std::string text(const std::string& name, const std::string& otherwise = "") const;
  std::vector<std::string> texts(const std::string& name) const;
  std::string required(const std::string& name) const;
  int number(const std::string& name, int otherwise, int least, int most) const;
  /// The first choice is the default.
  std::string choice(const std::string& name, const std::vector<std::string>& choices) const;
  std::vector<std::string> unknown() const;

 private:
  std::unique_ptr<CLI::App> app_;
  std::vector<std::string> words_;
  bool keeps_unknown_ = false;
};

/// Absolute, with links resolved as far as it exists, and a `~/` that no shell expanded.
fs::path typed_path(const std::string& text, const std::string& flag);

}  // namespace opsmith::daemon
