// The matrix product behind both Mmad and the Matmul object.
#pragma once

#include <cstdint>

namespace opsmith::emulator {

// c += a·b, all dense and row-major. Each sum runs in order of depth.
void add_product(float* c, const float* a, const float* b, int64_t rows, int64_t columns, int64_t depth);
void add_product(int32_t* c, const int32_t* a, const int32_t* b, int64_t rows, int64_t columns, int64_t depth);

}  // namespace opsmith::emulator
