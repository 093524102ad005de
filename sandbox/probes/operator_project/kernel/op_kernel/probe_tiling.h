#pragma once

#include <cstdint>

struct ProbeTiling {
  int64_t count;
  float scale;
};
