// What must hold of each parser for any input. The unit tests feed these seeded mutations, and scripts/fuzz.sh
// libFuzzer's.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "daemon/campaign/id_list.hpp"
#include "sandbox/cann/npu_smi.hpp"
#include "sandbox/emulator/launch_rewrite.hpp"
#include "trajectories/wire/sse.hpp"

namespace opsmith::fuzz {

inline bool events_do_not_depend_on_where_a_stream_is_cut(std::string_view input) {
  const auto events = [&](size_t step) {
    std::vector<std::string> all;
    const auto keep = [&](std::string_view data) { all.emplace_back(data); };
    trajectories::SseParser parser(keep, keep);
    for (size_t at = 0; at < input.size(); at += step) parser.feed(input.substr(at, step));
    parser.finish();
    return all;
  };
  return events(1) == events(input.size() + 1) && events(1) == events(7);
}

inline bool an_id_list_is_refused_by_flag_or_reads_back_the_same(std::string_view input) {
  daemon::IdList ids;
  try {
    ids = daemon::IdList::parse(input, "--ids");
  } catch (const base::Error& refusal) {
    return std::string_view(refusal.what()).starts_with("--ids");
  }
  return ids.size() > 0 && daemon::IdList::parse(ids.to_string(), "--ids").ranges() == ids.ranges();
}

inline bool a_rewrite_keeps_each_line_at_its_number(std::string_view input) {
  return std::ranges::count(sandbox::rewrite_launches(input), '\n') == std::ranges::count(input, '\n');
}

inline bool each_chip_has_a_line_and_an_id(std::string_view input) {
  const std::vector<sandbox::ChipStatus> chips = sandbox::parse_npu_smi(input);
  return std::ssize(chips) <= std::ranges::count(input, '\n') + 1 &&
         std::ranges::all_of(chips, [](const sandbox::ChipStatus& chip) { return chip.physical_id >= 0; });
}

struct Target {
  const char* name;
  bool (*holds)(std::string_view);
  const char* sample;
};

inline constexpr auto kTargets = std::to_array<Target>({
    {"sse", events_do_not_depend_on_where_a_stream_is_cut,
     "event: a\r\ndata: {}\r\n\r\n: ping\ndata:1\ndata: 2\n\ndata: x\r\r"},
    {"ids", an_id_list_is_refused_by_flag_or_reads_back_the_same, "1-3, 5，07 9 - 12,2147483647,"},
    {"launches", a_rewrite_keeps_each_line_at_its_number,
     "__global__ __mix__(1, 2) void k(int a) {}\n// <<<\nvoid f() { ns::k<T<1>><<<n,\n nullptr, s>>>(R\"x(>>>)x\", "
     "'\"'); /* \n */ }\n"},
    {"npu-smi", each_chip_has_a_line_and_an_id,
     "| 4     910B3    | OK      | 93.1     41      0    / 0 |\n| 0   1     | 0000:C1:00.0  | 0   0 / 0   3161 / 65536 "
     " |\n"
     "| 4       0     | 4242     | python     | 120     |\n"},
});

}  // namespace opsmith::fuzz
