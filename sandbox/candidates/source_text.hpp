#pragma once

#include <set>
#include <string>
#include <vector>

// What can be told from a source file without running it.
namespace opsmith::sandbox {

/// Blanks comments, and strings with spaces in them, and keeps the lines where they are.
std::string without_prose(std::string text, bool is_python);

/// The modules, folders and files that Python source may load.
class PythonNames {
 public:
  void add(const std::string& source);

  /// By an import, or by a string that is the module's file name or that importlib may be given.
  bool has_module(const std::string& stem) const;
  bool has_file(const std::string& name) const { return quoted_.contains(name); }
  bool has_folder(const std::string& name) const { return has_file(name) || has_module(name); }

 private:
  std::set<std::string> imported_;
  std::set<std::string> quoted_;       ///< The parts of each string, between slashes.
  std::vector<std::string> prefixes_;  ///< Of names that are completed as it runs, like f"impl_{dtype}".
};

}  // namespace opsmith::sandbox
