// The chips that the emulator can be. All are Atlas A2 or A3, whose cores have the same buffers.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <string_view>

namespace opsmith::emulator {

struct Chip {
  std::string_view name;
  int cube_cores;
  int64_t l2_mib;
  int64_t memory_gib;

  int vector_cores() const { return 2 * cube_cores; }
};

// The first is the default.
inline constexpr std::array<Chip, 12> chips{{
    {"Ascend910B2", 24, 192, 64},
    {"Ascend910B1", 24, 192, 64},
    {"Ascend910B2C", 24, 192, 64},
    {"Ascend910B3", 20, 192, 64},
    {"Ascend910B4", 20, 96, 32},
    {"Ascend910B4-1", 20, 168, 32},
    {"Ascend910_9391", 24, 192, 64},
    {"Ascend910_9392", 24, 192, 64},
    {"Ascend910_9381", 24, 192, 64},
    {"Ascend910_9382", 24, 192, 64},
    {"Ascend910_9372", 20, 192, 64},
    {"Ascend910_9362", 20, 168, 64},
}};

// Names the chip to a process that loads the emulator.
inline constexpr const char* chip_variable = "OPSMITH_EMULATOR_SOC";

// Null if the name, in any case, is none of these.
inline const Chip* find_chip(std::string_view name) {
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  for (const Chip& chip : chips) {
    if (std::ranges::equal(chip.name, name, same_letter)) return &chip;
  }
  return nullptr;
}

}  // namespace opsmith::emulator
