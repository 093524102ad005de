#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opsmith::sandbox {

/// One chip in the output of `npu-smi info`.
struct ChipStatus {
  int physical_id = 0;  ///< The N of /dev/davinciN.
  std::string name;     ///< Such as "910B4"; A3 says only "Ascend910".
  std::string health;   ///< OK, Warning, Alarm, Critical or UNKNOWN.
  std::vector<std::string> processes;

  bool is_failing() const { return health == "Alarm" || health == "Critical"; }
};

/// Reads the layouts of the 910B, A3 and 310P. Any other text, such as an error, gives no chips.
std::vector<ChipStatus> parse_npu_smi(std::string_view output);

}  // namespace opsmith::sandbox
