// The CMakeLists.txt files that drive the toolkit's rules. They are ours, and never the candidate's own: those could
// download, install, or link something prebuilt.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

/// Kernels that hosts launch directly, linked with those hosts into `product.so`. All paths are absolute.
struct DirectLaunchProject {
  fs::path ascendc_cmake;
  std::vector<std::string> kernels;
  std::vector<std::string> hosts;
  std::vector<std::string> include_folders;
  std::vector<std::string> compile_flags;
  std::vector<std::string> link_flags;
};

/// Operators that hosts call through aclnn. Installing it leaves the package in `packages/vendors/customize`.
struct OperatorPackageProject {
  fs::path rules_folder;
  std::vector<std::string> hosts;
  std::map<std::string, fs::path> kernel_by_operator;
  std::vector<std::string> include_folders;
};

std::string cmake_lists(const DirectLaunchProject& project);
std::string cmake_lists(const OperatorPackageProject& project);

}  // namespace opsmith::sandbox
