#pragma once

#include <string>
#include <vector>

#include "sandbox/installation.hpp"
#include "sandbox/jail/jail.hpp"

namespace opsmith::sandbox {

/// A Python that has PyTorch, and how to run opsmith's workers in it.
class Python {
 public:
  /// `requested` (the flag), else OPSMITH_PYTHON, else `python3`, else the private environment. Throws if none fits.
  static Python find(const std::string& requested, const Installation& installation);

  const fs::path& executable() const { return executable_; }
  /// What a jail must be able to read to run it.
  const std::vector<fs::path>& folders() const { return folders_; }
  /// For example "Python 3.10.12, PyTorch 2.1.0".
  const std::string& versions() const { return versions_; }
  /// Changes with the interpreter and with PyTorch.
  const std::string& identity() const { return identity_; }

  /// `first` is searched for modules before anything else.
  Environment environment(const std::vector<fs::path>& first = {}) const;
  Command worker(const std::string& name, const std::vector<std::string>& arguments,
                 const std::vector<fs::path>& first = {}) const;

 private:
  static Python probe(const std::string& name, const Installation& installation);

  fs::path executable_;
  std::vector<std::string> packages_;
  std::vector<fs::path> folders_;
  std::string library_path_;
  std::string preloaded_;
  std::string versions_;
  std::string identity_;
};

}  // namespace opsmith::sandbox
