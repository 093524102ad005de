// The high-level maths and activation calls. Each takes a scratch tensor, or uses what InitBuffer has left of UB.
#pragma once

#include "ascendc/vector_state.hpp"

namespace AscendC {

// The four forms of a call: with and without scratch, and with and without a count. OPERANDS are the parameters between
// dst and those, and the rest are the arguments of map_high_level from `src` to `scalar`. The trailing flags
// (isReuseSource, highPrecision) choose between implementations on the chip.
#define OPSMITH_FORM(Name, op, REQUIRE_TYPES, may_overlap, OPERANDS, TAIL, scratch, count, ...)                     \
  template <typename T, bool... flags>                                                                              \
  void Name(const LocalTensor<T>& dst, OPERANDS, TAIL emulator::Site site = emulator::Site::here()) {               \
    REQUIRE_TYPES(Name);                                                                                            \
    emulator::map_high_level({#Name, site}, emulator::Op::op, dst.ref(), __VA_ARGS__, scratch, count, may_overlap); \
  }
#define OPSMITH_LIST(...) __VA_ARGS__
#define OPSMITH_FORMS(Name, op, REQUIRE_TYPES, may_overlap, OPERANDS, ...)                                           \
  OPSMITH_FORM(Name, op, REQUIRE_TYPES, may_overlap, OPSMITH_LIST OPERANDS, , nullptr, src.GetSize(), __VA_ARGS__)   \
  OPSMITH_FORM(Name, op, REQUIRE_TYPES, may_overlap, OPSMITH_LIST OPERANDS, OPSMITH_LIST(uint32_t count, ), nullptr, \
               count, __VA_ARGS__)                                                                                   \
  OPSMITH_FORM(Name, op, REQUIRE_TYPES, may_overlap, OPSMITH_LIST OPERANDS,                                          \
               OPSMITH_LIST(const LocalTensor<uint8_t>& scratch, ), &scratch.ref(), src.GetSize(), __VA_ARGS__)      \
  OPSMITH_FORM(Name, op, REQUIRE_TYPES, may_overlap, OPSMITH_LIST OPERANDS,                                          \
               OPSMITH_LIST(const LocalTensor<uint8_t>& scratch, uint32_t count, ), &scratch.ref(), count,           \
               __VA_ARGS__)
#define OPSMITH_UNARY(Name, op, may_overlap) \
  OPSMITH_FORMS(Name, op, OPSMITH_FLOATS, may_overlap, (const LocalTensor<T>& src), src.ref(), nullptr, {})
#define OPSMITH_BINARY(Name, op, REQUIRE_TYPES)                                                                       \
  OPSMITH_FORMS(Name, op, REQUIRE_TYPES, false, (const LocalTensor<T>& src, const LocalTensor<T>& second), src.ref(), \
                &second.ref(), {})

// The documentation forbids Tanh, Erf and Log in place, but kernels that do it pass on the chip.
OPSMITH_UNARY(Tanh, tanh, true)
OPSMITH_UNARY(Sigmoid, sigmoid, false)
OPSMITH_UNARY(Log2, log2, false)
OPSMITH_UNARY(Erf, erf, true)
OPSMITH_UNARY(Erfc, erfc, false)
OPSMITH_UNARY(Sin, sin, false)
OPSMITH_UNARY(Cos, cos, false)
OPSMITH_UNARY(Tan, tan, false)
OPSMITH_UNARY(Asin, asin, false)
OPSMITH_UNARY(Acos, acos, false)
OPSMITH_UNARY(Atan, atan, false)
OPSMITH_UNARY(Sinh, sinh, false)
OPSMITH_UNARY(Cosh, cosh, false)
OPSMITH_UNARY(Asinh, asinh, false)
OPSMITH_UNARY(Acosh, acosh, false)
OPSMITH_UNARY(Atanh, atanh, false)
OPSMITH_UNARY(Lgamma, lgamma, false)
OPSMITH_UNARY(Sign, sign, false)
OPSMITH_UNARY(Floor, floor, false)
OPSMITH_UNARY(Ceil, ceil, false)
OPSMITH_UNARY(Frac, frac, false)
OPSMITH_UNARY(Round, round, true)
OPSMITH_UNARY(Trunc, trunc, true)
OPSMITH_UNARY(Gelu, gelu, true)
OPSMITH_UNARY(FasterGelu, faster_gelu, true)
OPSMITH_UNARY(FasterGeluV2, faster_gelu_v2, true)

#define OPSMITH_SHORTS(Name) OPSMITH_REQUIRE(Name, "int16_t and uint16_t", int16_t, uint16_t)
OPSMITH_BINARY(Power, power, OPSMITH_FLOATS_INT32)
OPSMITH_BINARY(Fmod, fmod, OPSMITH_FLOATS)
OPSMITH_BINARY(Xor, bit_xor, OPSMITH_SHORTS)
OPSMITH_BINARY(GeGLU, geglu, OPSMITH_FLOATS)
OPSMITH_BINARY(ReGlu, reglu, OPSMITH_FLOATS)
OPSMITH_FORMS(Power, power, OPSMITH_FLOATS_INT32, false, (const LocalTensor<T>& src, const T& exponent), src.ref(),
              nullptr, emulator::Scalar::of(exponent))
OPSMITH_FORMS(Power, power_of_second, OPSMITH_FLOATS_INT32, false, (const T& base, const LocalTensor<T>& src),
              src.ref(), nullptr, emulator::Scalar::of(base))
OPSMITH_FORMS(SwiGLU, swiglu, OPSMITH_FLOATS, false,
              (const LocalTensor<T>& src, const LocalTensor<T>& gate, float beta), src.ref(), &gate.ref(),
              emulator::Scalar::of(beta))

#define OPSMITH_CLAMP(Name, op)                                                                                     \
  OPSMITH_FORM(Name, op, OPSMITH_FLOATS, false, const LocalTensor<T>& src, OPSMITH_LIST(T bound, uint32_t count, ), \
               nullptr, count, src.ref(), nullptr, emulator::Scalar::of(bound))                                     \
  OPSMITH_FORM(Name, op, OPSMITH_FLOATS, false, const LocalTensor<T>& src,                                          \
               OPSMITH_LIST(const LocalTensor<uint8_t>& scratch, T bound, uint32_t count, ), &scratch.ref(), count, \
               src.ref(), nullptr, emulator::Scalar::of(bound))
OPSMITH_CLAMP(ClampMin, max)
OPSMITH_CLAMP(ClampMax, min)

// These need no scratch space.
#define OPSMITH_DIRECT(Name, op, may_overlap)                                                                     \
  template <typename T, bool isReuseSource = false>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,                                 \
            emulator::Site site = emulator::Site::here()) {                                                       \
    OPSMITH_FLOATS(Name);                                                                                         \
    if (!(may_overlap)) emulator::note_if_overlapping({#Name, site}, dst.ref(), src.ref(), count);                \
    emulator::map_unary({#Name, site}, emulator::Op::op, {dst.ref()}, {src.ref()},                                \
                        emulator::Extent::of_count(static_cast<int32_t>(count)));                                 \
  }                                                                                                               \
  template <typename T, bool isReuseSource = false>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Site site = emulator::Site::here()) { \
    AscendC::Name(dst, src, src.GetSize(), site);                                                                 \
  }
OPSMITH_DIRECT(Log, ln, true)
OPSMITH_DIRECT(Log10, log10, false)
OPSMITH_DIRECT(Silu, silu, false)

#undef OPSMITH_FORM
#undef OPSMITH_LIST
#undef OPSMITH_FORMS
#undef OPSMITH_UNARY
#undef OPSMITH_BINARY
#undef OPSMITH_SHORTS
#undef OPSMITH_CLAMP
#undef OPSMITH_DIRECT

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, const T& beta,
           emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Swish);
  emulator::note_if_overlapping({"Swish", site}, dst.ref(), src.ref(), count);
  emulator::map_scalar({"Swish", site}, emulator::Op::swish, {dst.ref()}, {src.ref()}, emulator::Scalar::of(beta),
                       emulator::Extent::of_count(count));
}

}  // namespace AscendC
