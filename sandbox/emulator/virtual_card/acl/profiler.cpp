#include "sandbox/emulator/virtual_card/acl/profiler.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <mutex>

#include "sandbox/emulator/virtual_card/acl/driver.hpp"

namespace opsmith::virtual_card {
namespace {

constexpr aclError profiling_failed = 500005;
constexpr int pipe_utilization = 1;

std::mutex profile_mutex;
std::filesystem::path profile_folder;
std::ofstream profile;
bool wants_pipes = false;

double microseconds(Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

}  // namespace

void profile_task(const std::string& name, const std::string& input_shapes, int64_t blocks, Clock::time_point start,
                  Clock::time_point end) {
  const std::lock_guard lock(profile_mutex);
  if (!profile.is_open()) return;
  const double fixed_time = name.starts_with("aclnn") ? 10 : 4;
  const double time = card_setting("fixed_times") != 0 ? fixed_time : microseconds(end - start);
  // As msprof writes them: a tab after a time keeps spreadsheets from rounding it, and shapes are quoted twice.
  profile << "0," << name << ',' << microseconds(start.time_since_epoch()) << "\t," << time << ','
          << (input_shapes.empty() ? "N/A" : R"(""")" + input_shapes + R"(""")") << ',' << blocks;
  // A CPU has no such pipes, so like the fixed times these figures are made up.
  if (wants_pipes)
    profile << (blocks > 0 && card_setting("fixed_times") != 0 ? ",N/A,0.2,0.1,0.9,0.4" : ",N/A,N/A,N/A,N/A,N/A");
  profile << '\n';
}

extern "C" {

aclError aclprofInit(const char* folder, size_t length) {
  if (card_setting("no_profiler") != 0 || std::getenv("ASCEND_RT_VISIBLE_DEVICES") != nullptr) return profiling_failed;
  profile_folder = std::string(folder, length) + "/PROF_000001_1_" + std::to_string(getpid()) + "/device_0/data";
  return ACL_SUCCESS;
}

aclError aclprofStart(const void* /*configuration*/) {
  const std::lock_guard lock(profile_mutex);
  std::error_code error;
  std::filesystem::create_directories(profile_folder, error);
  if (error) return profiling_failed;
  profile.open(profile_folder / "tasks.csv");
  profile << std::fixed << "Device_id,Op Name,Task Start Time(us),Task Duration(us),Input Shapes,Block Dim"
          << (wants_pipes ? ",aic_mac_ratio,aiv_vec_ratio,aiv_scalar_ratio,aiv_mte2_ratio,aiv_mte3_ratio\n" : "\n");
  return ACL_SUCCESS;
}

aclError aclprofStop(const void* /*configuration*/) {
  const std::lock_guard lock(profile_mutex);
  profile.close();
  return ACL_SUCCESS;
}

void* aclprofCreateConfig(const uint32_t* /*devices*/, uint32_t /*count*/, int metrics) {
  const std::lock_guard lock(profile_mutex);
  wants_pipes = metrics == pipe_utilization;
  return &profile;
}

}  // extern "C"

}  // namespace opsmith::virtual_card
