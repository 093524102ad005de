// Unchecked loops over contiguous elements. The time of a launch is spent here, so they are written to vectorise.
#pragma once

#include "opsmith/vector_calls.hpp"

// Compiles a function, with all that it calls, for each x86 vector width, and picks one when the library loads.
#if defined(__x86_64__) && !defined(__clang__)
#define OPSMITH_SIMD __attribute__((target_clones("avx512f", "avx2", "default"), flatten))
#else
#define OPSMITH_SIMD __attribute__((flatten))
#endif

namespace opsmith::emulator {

// How many elements to convert at a time, so that they stay in the first-level cache.
constexpr int64_t chunk_elements = 1024;

// `type` is half, bfloat16, float or an integer type. Storing rounds to nearest even, may be in place, and takes no
// integer type.
void load_floats(float* dst, const void* src, DType type, int64_t count);
void store_floats(void* dst, DType type, const float* src, int64_t count);

// Room for the running call. It is not on a core's stack, which a fault drops without unwinding.
float* scratch_floats(int64_t count);

void fill_span(void* dst, DType type, Scalar value, int64_t count);

// Where `b` is null, `scalar` stands for it. `dst` may be one of the sources.
void map_span(Op op, void* dst, DType dst_type, const void* a, const void* b, Scalar scalar, DType src_type,
              int64_t count);

}  // namespace opsmith::emulator
