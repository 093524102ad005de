#pragma once

#include <string>
#include <vector>

#include "sandbox/jail/process.hpp"

namespace opsmith::sandbox {

/// An installed CANN toolkit.
struct Toolkit {
  fs::path root;
  Environment environment;        ///< What its set_env.sh gives.
  std::vector<fs::path> folders;  ///< What a jail must read to use it, with the driver's files.
  std::string identity;           ///< Changes when it is installed anew.
  bool has_catlass = false;

  /// Tries ASCEND_INSTALL_PATH, ASCEND_HOME_PATH, then the usual places. Throws, naming them, if it is in none.
  static Toolkit find();

  /// These throw if this toolkit lacks that part.
  fs::path bisheng() const;
  fs::path ascendc_cmake() const;

  /// A program on our PATH, where a newer compiler would be, else on the one that set_env.sh gives. Throws if there is
  /// none.
  fs::path program(const std::string& name) const;

  /// `other` with the toolkit's variables. Search paths are joined, `other`'s first.
  Environment added_to(Environment other) const;
};

/// The `--npu-arch` of a SoC such as "Ascend910B3". Throws if it is unknown.
std::string architecture_of(const std::string& soc);
/// Its name in an operator project, such as "ascend910b".
std::string compute_unit_of(const std::string& soc);

}  // namespace opsmith::sandbox
