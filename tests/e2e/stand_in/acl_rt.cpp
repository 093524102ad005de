// The one call of the stand-in runtime that the emulator's lacks. It counts the nodes that this process can open.

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

extern "C" int aclrtGetPhyDevIdByLogicDevId(int32_t logical_id, int32_t* physical_id) {
  constexpr int kBadDeviceId = 107001;
  const char* folder = std::getenv("STAND_IN_DEV");
  for (*physical_id = 0; folder != nullptr && *physical_id < 16; ++*physical_id) {
    if (::access((folder + ("/davinci" + std::to_string(*physical_id))).c_str(), R_OK | W_OK) != 0) continue;
    if (logical_id == 0) return 0;
    --logical_id;
  }
  return kBadDeviceId;
}
