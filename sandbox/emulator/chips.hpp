// The chips that the emulator can be. All are Atlas A2 or A3, whose cores have the same buffers.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <string_view>

namespace opsmith::emulator {

// Nominal figures, from the runtime's platform files and from msopprof.
struct ChipSpeed {
  double megahertz;
  double hbm_tb_per_second;
  double l2_tb_per_second;
};

inline constexpr ChipSpeed speed_of_b1{1850, 1.8, 8};
inline constexpr ChipSpeed speed_of_b2_and_b3{1800, 1.75, 7.78};
inline constexpr ChipSpeed speed_of_b4{1650, 0.8, 4};  // The runtime says 1500 MHz.
// None is published for A3, whose dies are taken to be those of a 910B2 or B3.
inline constexpr ChipSpeed speed_of_a3 = speed_of_b2_and_b3;

struct Chip {
  std::string_view name;
  int cube_cores;
  int64_t l2_mib;
  int64_t memory_gib;
  ChipSpeed speed;

  int vector_cores() const { return 2 * cube_cores; }
};

// The first is the default.
inline constexpr std::array<Chip, 12> chips{{
    {"Ascend910B2", 24, 192, 64, speed_of_b2_and_b3},
    {"Ascend910B1", 24, 192, 64, speed_of_b1},
    {"Ascend910B2C", 24, 192, 64, speed_of_b2_and_b3},
    {"Ascend910B3", 20, 192, 64, speed_of_b2_and_b3},
    {"Ascend910B4", 20, 96, 32, speed_of_b4},
    {"Ascend910B4-1", 20, 168, 32, speed_of_b4},
    {"Ascend910_9391", 24, 192, 64, speed_of_a3},
    {"Ascend910_9392", 24, 192, 64, speed_of_a3},
    {"Ascend910_9381", 24, 192, 64, speed_of_a3},
    {"Ascend910_9382", 24, 192, 64, speed_of_a3},
    {"Ascend910_9372", 20, 192, 64, speed_of_a3},
    {"Ascend910_9362", 20, 168, 64, speed_of_a3},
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
