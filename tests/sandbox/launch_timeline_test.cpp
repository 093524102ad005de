#include "sandbox/speed/launch_timeline.hpp"

#include <gtest/gtest.h>

#include "base/json.hpp"

namespace opsmith::sandbox {
namespace {

TEST(LaunchTimeline, OneThatIsTooLargeOrDamagedIsDropped) {
  const LaunchTimeline::Call call{"kernel/add.cpp:3", "Add", "vector", 1.5, 0.25};
  const Json sound = to_json(LaunchTimeline{2, "kernel/add.cpp:9", 4, {{"core0.veccore0", true, {call}}}});
  EXPECT_EQ(Json(to_json(launch_timeline_from_json(sound).value())), sound);

  const auto is_read_with = [&](const char* path, const Json& value) {
    Json changed = sound;
    changed[Json::json_pointer(path)] = value;
    return launch_timeline_from_json(changed).has_value();
  };
  const Json& core = sound["cores"][0];
  EXPECT_TRUE(is_read_with("/cores/0/calls", Json(128, core["calls"][0])));
  EXPECT_FALSE(is_read_with("/cores/0/calls", Json(129, core["calls"][0])));
  EXPECT_FALSE(is_read_with("/cores", Json(3, core)));
  EXPECT_FALSE(is_read_with("/cores/0/calls/0/start", "soon"));
  EXPECT_FALSE(is_read_with("", nullptr));
}

}  // namespace
}  // namespace opsmith::sandbox
