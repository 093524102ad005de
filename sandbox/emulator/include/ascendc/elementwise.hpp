// The basic elementwise calls, each in its count form and its mask-and-repeat form.
#pragma once

#include "ascendc/vector_state.hpp"

namespace AscendC {

// The count form's options choose between implementations on the chip, such as the terms of Exp's series.
#define OPSMITH_UNARY(Name, op, REQUIRE_TYPES)                                                                         \
  template <typename T, auto... options>                                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count,                                       \
            emulator::Site site = emulator::Site::here()) {                                                            \
    REQUIRE_TYPES(Name);                                                                                               \
    emulator::map_unary({#Name, site}, emulator::Op::op, {dst.ref()}, {src.ref()}, emulator::Extent::of_count(count)); \
  }                                                                                                                    \
  template <typename T, bool isSetMask = true>                                                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, emulator::Mask mask, int32_t repeats,                \
            const UnaryRepeatParams& strides, emulator::Site site = emulator::Site::here()) {                          \
    REQUIRE_TYPES(Name);                                                                                               \
    emulator::map_unary({#Name, site}, emulator::Op::op, strides.dst(dst.ref()), strides.src(src.ref()),               \
                        emulator::Extent::of_repeats(isSetMask, mask, repeats));                                       \
  }

// `Source` is T, or U where the sources may be narrower than dst.
#define OPSMITH_BINARY_FORMS(Name, op, REQUIRE_TYPES, Source, ...)                                          \
  template <__VA_ARGS__, bool isSetMask = true>                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1,    \
            int32_t count, emulator::Site site = emulator::Site::here()) {                                  \
    REQUIRE_TYPES(Name);                                                                                    \
    emulator::map_binary({#Name, site}, emulator::Op::op, {dst.ref()}, {src0.ref()}, {src1.ref()},          \
                         emulator::Extent::of_count(count));                                                \
  }                                                                                                         \
  template <__VA_ARGS__, bool isSetMask = true>                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1,    \
            emulator::Mask mask, int32_t repeats, const BinaryRepeatParams& strides,                        \
            emulator::Site site = emulator::Site::here()) {                                                 \
    REQUIRE_TYPES(Name);                                                                                    \
    emulator::map_binary({#Name, site}, emulator::Op::op, strides.dst(dst.ref()), strides.src0(src0.ref()), \
                         strides.src1(src1.ref()), emulator::Extent::of_repeats(isSetMask, mask, repeats)); \
  }

#define OPSMITH_SCALAR_FORMS(Name, op, REQUIRE_TYPES, Source, ...)                                                \
  template <__VA_ARGS__, bool isSetMask = true>                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const Source& scalar, int32_t count,       \
            emulator::Site site = emulator::Site::here()) {                                                       \
    REQUIRE_TYPES(Name);                                                                                          \
    emulator::map_scalar({#Name, site}, emulator::Op::op, {dst.ref()}, {src.ref()}, emulator::Scalar::of(scalar), \
                         emulator::Extent::of_count(count));                                                      \
  }                                                                                                               \
  template <__VA_ARGS__, bool isSetMask = true>                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const Source& scalar, emulator::Mask mask, \
            int32_t repeats, const UnaryRepeatParams& strides, emulator::Site site = emulator::Site::here()) {    \
    REQUIRE_TYPES(Name);                                                                                          \
    emulator::map_scalar({#Name, site}, emulator::Op::op, strides.dst(dst.ref()), strides.src(src.ref()),         \
                         emulator::Scalar::of(scalar), emulator::Extent::of_repeats(isSetMask, mask, repeats));   \
  }

#define OPSMITH_BINARY(Name, op, REQUIRE_TYPES) OPSMITH_BINARY_FORMS(Name, op, REQUIRE_TYPES, T, typename T)
// A call may also name the scalar's type, as in Muls<float, float>.
#define OPSMITH_SCALAR(Name, op, REQUIRE_TYPES)                \
  OPSMITH_SCALAR_FORMS(Name, op, REQUIRE_TYPES, T, typename T) \
  OPSMITH_SCALAR_FORMS(Name, op, REQUIRE_TYPES, T, typename T, typename Named)
#define OPSMITH_ANY_TYPE(Name) static_cast<void>(0)
#define OPSMITH_FLOATS_OR_WIDENING(Name) \
  OPSMITH_FLOATS(Name);                  \
  static_assert(emulator::is_one_of<U, T, half>, #Name ": the sources must have dst's type, or be half")

OPSMITH_UNARY(Abs, abs, OPSMITH_FLOATS)
OPSMITH_UNARY(Exp, exp, OPSMITH_FLOATS)
OPSMITH_UNARY(Ln, ln, OPSMITH_FLOATS)
OPSMITH_UNARY(Sqrt, sqrt, OPSMITH_FLOATS)
OPSMITH_UNARY(Rsqrt, rsqrt, OPSMITH_FLOATS)
OPSMITH_UNARY(Reciprocal, reciprocal, OPSMITH_FLOATS)
OPSMITH_UNARY(Relu, relu, OPSMITH_FLOATS_INT32)
OPSMITH_UNARY(Not, bit_not, OPSMITH_INTEGERS)

OPSMITH_BINARY(Add, add, OPSMITH_NUMBERS)
OPSMITH_BINARY(Sub, sub, OPSMITH_NUMBERS)
OPSMITH_BINARY(Mul, mul, OPSMITH_NUMBERS)
OPSMITH_BINARY(Div, div, OPSMITH_FLOATS)
OPSMITH_BINARY(Max, max, OPSMITH_NUMBERS)
OPSMITH_BINARY(Min, min, OPSMITH_NUMBERS)
OPSMITH_BINARY(AddRelu, add_relu, OPSMITH_FLOATS_INT16)
OPSMITH_BINARY(SubRelu, sub_relu, OPSMITH_FLOATS_INT16)
OPSMITH_BINARY(And, bit_and, OPSMITH_ANY_TYPE)
OPSMITH_BINARY(Or, bit_or, OPSMITH_ANY_TYPE)
OPSMITH_BINARY(FusedMulAdd, scale_and_add, OPSMITH_FLOATS)
OPSMITH_BINARY(FusedMulAddRelu, scale_and_add_relu, OPSMITH_FLOATS)
OPSMITH_BINARY(MulAddRelu, scale_and_add_relu, OPSMITH_FLOATS)
OPSMITH_BINARY_FORMS(MulAddDst, add_product, OPSMITH_FLOATS_OR_WIDENING, U, typename T, typename U)

OPSMITH_SCALAR(Adds, add, OPSMITH_NUMBERS)
OPSMITH_SCALAR(Muls, mul, OPSMITH_NUMBERS)
OPSMITH_SCALAR(Maxs, max, OPSMITH_NUMBERS)
OPSMITH_SCALAR(Mins, min, OPSMITH_NUMBERS)
OPSMITH_SCALAR(LeakyRelu, leaky_relu, OPSMITH_FLOATS)
OPSMITH_SCALAR(ShiftLeft, shift_left, OPSMITH_INTEGERS)
OPSMITH_SCALAR(ShiftRight, shift_right, OPSMITH_INTEGERS)
OPSMITH_SCALAR_FORMS(Axpy, add_product, OPSMITH_FLOATS_OR_WIDENING, U, typename T, typename U)

template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& bits, emulator::Mask mask,
                int32_t repeats, const UnaryRepeatParams& strides, bool rounds,
                emulator::Site site = emulator::Site::here()) {
  if (rounds && std::is_signed_v<T>) emulator::raise_fault({"ShiftRight", site}, "that rounds is not in the emulator");
  AscendC::ShiftRight<T, isSetMask>(dst, src, bits, mask, repeats, strides, site);
}

template <typename T, typename Named, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& bits, emulator::Mask mask,
                int32_t repeats, const UnaryRepeatParams& strides, bool rounds,
                emulator::Site site = emulator::Site::here()) {
  AscendC::ShiftRight<T, isSetMask>(dst, src, bits, mask, repeats, strides, rounds, site);
}

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch, int32_t count,
         emulator::Site site = emulator::Site::here()) {
  emulator::use_scratch({"Exp", site}, &scratch.ref());
  AscendC::Exp(dst, src, count, site);
}

template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, U scalar, const LocalTensor<uint8_t>& scratch,
          int32_t count, emulator::Site site = emulator::Site::here()) {
  emulator::use_scratch({"Axpy", site}, &scratch.ref());
  AscendC::Axpy(dst, src, scalar, count, site);
}

// `dst = a + b`, over the whole of dst.
template <typename T>
struct TensorExpression {
  void store(const LocalTensor<T>& dst) const {
    OPSMITH_NUMBERS(Arithmetic on whole tensors);
    using emulator::Op;
    const Op op = sign == '+' ? Op::add : sign == '-' ? Op::sub : sign == '*' ? Op::mul : Op::div;
    const emulator::Call call{"Arithmetic on whole tensors", site};
    if (op == Op::div && std::is_integral_v<T>) emulator::raise_fault(call, "can divide only half and float on A2");
    emulator::map_binary(call, op, {dst.ref()}, {a}, {b}, emulator::Extent::of_count(dst.GetSize()));
  }

  char sign;
  emulator::LocalRef a;
  emulator::LocalRef b;
  emulator::Site site;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it names an operator
#define OPSMITH_OPERATOR(sign) \
  template <typename T>        \
  OPSMITH_UNEMULATED TensorExpression<T> operator sign(const LocalTensor<T>& a, const LocalTensor<T>& b)
OPSMITH_OPERATOR(&);
OPSMITH_OPERATOR(|);
OPSMITH_OPERATOR(<);
OPSMITH_OPERATOR(>);
OPSMITH_OPERATOR(<=);
OPSMITH_OPERATOR(>=);
OPSMITH_OPERATOR(==);
OPSMITH_OPERATOR(!=);

#undef OPSMITH_OPERATOR
#undef OPSMITH_UNARY
#undef OPSMITH_BINARY
#undef OPSMITH_BINARY_FORMS
#undef OPSMITH_SCALAR
#undef OPSMITH_ANY_TYPE
#undef OPSMITH_SCALAR_FORMS
#undef OPSMITH_FLOATS_OR_WIDENING

}  // namespace AscendC
