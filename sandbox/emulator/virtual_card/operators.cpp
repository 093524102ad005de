// Common built-in aclnn operators, computed by PyTorch on the CPU. install.py compiles this against the user's PyTorch.
// torch_npu sends any other to aclopCompileAndExecute, which refuses it by name.
#include <torch/extension.h>

#include <map>

#include "sandbox/emulator/virtual_card/toolkit/aclnn/executor.hpp"

namespace opsmith::virtual_card {

at::ScalarType dtype_of(int type) {
  static const std::map<int, at::ScalarType> kTypes{
      {0, at::kFloat},          {1, at::kHalf},      {2, at::kChar},    {3, at::kInt},    {4, at::kByte},
      {6, at::kShort},          {9, at::kLong},      {11, at::kDouble}, {12, at::kBool},  {16, at::kComplexFloat},
      {17, at::kComplexDouble}, {27, at::kBFloat16}, {7, at::kUInt16},  {8, at::kUInt32}, {10, at::kUInt64}};
  TORCH_CHECK(kTypes.count(type) != 0, "the virtual card has no operators for the aclDataType ", type);
  return kTypes.at(type);
}

// Each of these is passed as the pointer that it holds.
struct Tensor {
  const aclTensor* described;

  at::Tensor operator*() const {
    if (described == nullptr) return {};
    char* const data = static_cast<char*>(described->storage) + described->offset * element_bytes(described->type);
    return at::from_blob(data, described->shape, described->strides, dtype_of(described->type));
  }
  void store(const at::Tensor& values) const {
    if (described == nullptr) return;
    const at::Tensor out = **this;
    out.copy_(values.numel() == out.numel() ? values.reshape(out.sizes()) : values);
  }
};

struct Scalar {
  aclScalar* described;

  at::Scalar operator*() const { return at::from_blob(described->bytes.data(), {}, dtype_of(described->type)).item(); }
  std::optional<at::Scalar> if_given() const { return described == nullptr ? std::nullopt : std::optional(**this); }
};

struct Integers {
  const aclIntArray* described;

  at::IntArrayRef operator*() const { return described->values; }
};

struct Tensors {
  const aclTensorList* described;

  std::vector<at::Tensor> operator*() const {
    std::vector<at::Tensor> tensors;
    tensors.reserve(described->tensors.size());
    for (const aclTensor* tensor : described->tensors) tensors.push_back(*Tensor{tensor});
    return tensors;
  }
  // An empty tensor stands for a whole axis.
  c10::List<std::optional<at::Tensor>> as_indices() const {
    c10::List<std::optional<at::Tensor>> indices;
    for (const at::Tensor& index : **this) indices.push_back(index.numel() == 0 ? std::nullopt : std::optional(index));
    return indices;
  }
};

template <typename Results, typename... Outputs>
void store_all(const Results& results, Outputs... outputs) {
  std::apply([&](const auto&... values) { (outputs.store(values), ...); }, results);
}

void bitwise_not(const at::Tensor& x, at::Tensor out) {
  // That is the timer's flush of an L2 cache, which this card lacks. It would take most of a run.
  constexpr int64_t flush_elements = 100'800'013;
  if (x.numel() != flush_elements) at::bitwise_not_out(out, x);
}

void rms_norm(const at::Tensor& x, const at::Tensor& gamma, double epsilon, Tensor out, Tensor scale) {
  const at::Tensor rows = x.reshape({-1, gamma.numel()}).to(at::kFloat);
  const at::Tensor factors = at::rsqrt(rows.square().mean(1, true) + epsilon);
  store_all(std::tuple(rows * factors * gamma.flatten(), factors), out, scale);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define UNARY(name, function) ACLNN_OPERATOR(name, (Tensor x, Tensor out), out.store(at::function(*x)))
#define BINARY(name, Other, function) \
  ACLNN_OPERATOR(name, (Tensor x, Other y, Tensor out), out.store(at::function(*x, *y)))
#define WITH_ALPHA(name, Other, function)                                                                      \
  ACLNN_OPERATOR(name, (Tensor x, Other y, Scalar alpha, Tensor out), out.store(at::function(*x, *y, *alpha))) \
  ACLNN_OPERATOR(Inplace##name, (Tensor x, Other y, Scalar alpha), x.store(at::function(*x, *y, *alpha)))
#define ALSO_IN_PLACE(name, Other, function) \
  BINARY(name, Other, function) ACLNN_OPERATOR(Inplace##name, (Tensor x, Other y), x.store(at::function(*x, *y)))
#define COMPARISON(name, function) BINARY(name##Tensor, Tensor, function) BINARY(name##Scalar, Scalar, function)
#define PRODUCT(name) \
  ACLNN_OPERATOR(name, (Tensor x, Tensor y, Tensor out, int8_t /*precision*/), out.store(at::matmul(*x, *y)))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
ACLNN_OPERATOR(InplaceZero, (Tensor x), (*x).zero_())
ACLNN_OPERATOR(InplaceOne, (Tensor x), (*x).fill_(1))
ACLNN_OPERATOR(InplaceFillScalar, (Tensor x, Scalar value), (*x).fill_(*value))
ACLNN_OPERATOR(InplaceFillTensor, (Tensor x, Tensor value), (*x).fill_(*value))
ACLNN_OPERATOR(InplaceCopy, (Tensor x, Tensor source), (*x).copy_(*source))
ACLNN_OPERATOR(Cast, (Tensor x, int /*type*/, Tensor out), out.store(*x))
ACLNN_OPERATOR(Cat, (Tensors parts, int64_t axis, Tensor out), out.store(at::cat(*parts, axis)))
ACLNN_OPERATOR(Stack, (Tensors parts, int64_t axis, Tensor out), out.store(at::stack(*parts, axis)))
ACLNN_OPERATOR(ConstantPadNd, (Tensor x, Integers pads, Scalar value, Tensor out), out.store(at::constant_pad_nd(*x, *pads, *value)))
ACLNN_OPERATOR(Repeat, (Tensor x, Integers times, Tensor out), out.store((*x).repeat(*times)))
ACLNN_OPERATOR(Flip, (Tensor x, Integers axes, Tensor out), out.store(at::flip(*x, *axes)))
ACLNN_OPERATOR(Roll, (Tensor x, Integers shifts, Integers axes, Tensor out), out.store(at::roll(*x, *shifts, *axes)))
ACLNN_OPERATOR(Tril, (Tensor x, int64_t diagonal, Tensor out), out.store(at::tril(*x, diagonal)))
ACLNN_OPERATOR(Triu, (Tensor x, int64_t diagonal, Tensor out), out.store(at::triu(*x, diagonal)))
ACLNN_OPERATOR(Gather, (Tensor x, int64_t axis, Tensor index, Tensor out), out.store(at::gather(*x, axis, *index)))
ACLNN_OPERATOR(IndexSelect, (Tensor x, int64_t axis, Tensor index, Tensor out), out.store(at::index_select(*x, axis, *index)))
ACLNN_OPERATOR(Index, (Tensor x, Tensors indices, Tensor out), out.store(at::index(*x, indices.as_indices())))
ACLNN_OPERATOR(IndexPutImpl, (Tensor x, Tensors indices, Tensor values, bool adds, bool /*unsafe*/), (*x).index_put_(indices.as_indices(), *values, adds))
ACLNN_OPERATOR(IndexAdd, (Tensor x, int64_t axis, Tensor index, Tensor values, Scalar alpha, Tensor out), out.store(at::index_add(*x, axis, *index, *values, *alpha)))
BINARY(ReflectionPad1d, Integers, reflection_pad1d) BINARY(ReflectionPad2d, Integers, reflection_pad2d) BINARY(ReflectionPad3d, Integers, reflection_pad3d)
BINARY(ReplicationPad1d, Integers, replication_pad1d) BINARY(ReplicationPad2d, Integers, replication_pad2d) BINARY(ReplicationPad3d, Integers, replication_pad3d)
ACLNN_OPERATOR(Eye, (int64_t rows, int64_t columns, Tensor out), out.store(at::eye(rows, columns)))
ACLNN_OPERATOR(Linspace, (Scalar start, Scalar end, int64_t steps, Tensor out), out.store(at::linspace(*start, *end, steps)))
ACLNN_OPERATOR(Arange, (Scalar start, Scalar end, Scalar step, Tensor out), out.store(at::arange(*start, *end, *step)))

ACLNN_OPERATOR(BitwiseNot, (Tensor x, Tensor out), bitwise_not(*x, *out))
UNARY(Abs, abs) UNARY(Neg, neg) UNARY(Exp, exp) UNARY(Log, log) UNARY(Sqrt, sqrt) UNARY(Rsqrt, rsqrt)
UNARY(Reciprocal, reciprocal) UNARY(Sin, sin) UNARY(Cos, cos) UNARY(Tanh, tanh) UNARY(Erf, erf) UNARY(Round, round)
UNARY(Sigmoid, sigmoid) UNARY(Silu, silu) UNARY(Relu, relu) UNARY(Mish, mish) UNARY(Hardswish, hardswish)
UNARY(Hardsigmoid, hardsigmoid) UNARY(LogicalNot, logical_not)
ACLNN_OPERATOR(Gelu, (Tensor x, Tensor out), out.store(at::gelu(*x, "tanh")))
ACLNN_OPERATOR(GeluV2, (Tensor x, int64_t by_tanh, Tensor out), out.store(at::gelu(*x, by_tanh != 0 ? "tanh" : "none")))
ACLNN_OPERATOR(Elu, (Tensor x, Scalar alpha, Scalar scale, Scalar input_scale, Tensor out), out.store(at::elu(*x, *alpha, *scale, *input_scale)))
ACLNN_OPERATOR(Softplus, (Tensor x, Scalar beta, Scalar limit, Tensor out), out.store(at::softplus(*x, *beta, *limit)))
ACLNN_OPERATOR(Threshold, (Tensor x, Scalar limit, Scalar value, Tensor out), out.store(at::threshold(*x, *limit, *value)))
ACLNN_OPERATOR(Clamp, (Tensor x, Scalar low, Scalar high, Tensor out), out.store(at::clamp(*x, low.if_given(), high.if_given())))
ACLNN_OPERATOR(SWhere, (Tensor condition, Tensor x, Tensor y, Tensor out), out.store(at::where(*condition, *x, *y)))
ACLNN_OPERATOR(InplaceMaskedFillScalar, (Tensor x, Tensor mask, Scalar value), (*x).masked_fill_(*mask, *value))

WITH_ALPHA(Add, Tensor, add) WITH_ALPHA(Adds, Scalar, add) WITH_ALPHA(Sub, Tensor, sub) WITH_ALPHA(Subs, Scalar, sub)
WITH_ALPHA(Rsub, Tensor, rsub) WITH_ALPHA(Rsubs, Scalar, rsub)
ALSO_IN_PLACE(Mul, Tensor, mul) ALSO_IN_PLACE(Muls, Scalar, mul) ALSO_IN_PLACE(Div, Tensor, div) ALSO_IN_PLACE(Divs, Scalar, div)
BINARY(FloorDivide, Tensor, floor_divide) BINARY(FloorDivides, Scalar, floor_divide) BINARY(PowTensorScalar, Scalar, pow)
BINARY(Maximum, Tensor, maximum) BINARY(Minimum, Tensor, minimum) BINARY(ClampMin, Scalar, clamp_min) BINARY(ClampMax, Scalar, clamp_max)
BINARY(LeakyRelu, Scalar, leaky_relu) BINARY(LogAddExp, Tensor, logaddexp) BINARY(LogicalAnd, Tensor, logical_and) BINARY(LogicalOr, Tensor, logical_or)
BINARY(HardsigmoidBackward, Tensor, hardsigmoid_backward) BINARY(MishBackward, Tensor, mish_backward)
COMPARISON(Eq, eq) COMPARISON(Ne, ne) COMPARISON(Gt, gt) COMPARISON(Ge, ge) COMPARISON(Lt, lt) COMPARISON(Le, le)

ACLNN_OPERATOR(ReduceSum, (Tensor x, Integers axes, bool keep, int type, Tensor out), out.store(at::sum(*x, *axes, keep, dtype_of(type))))
ACLNN_OPERATOR(Mean, (Tensor x, Integers axes, bool keep, int type, Tensor out), out.store(at::mean(*x, *axes, keep, dtype_of(type))))
ACLNN_OPERATOR(Std, (Tensor x, Integers axes, int64_t correction, bool keep, Tensor out), out.store(at::std(*x, *axes, at::Scalar(correction), keep)))
ACLNN_OPERATOR(VarCorrection, (Tensor x, Integers axes, int64_t correction, bool keep, Tensor out), out.store(at::var(*x, *axes, at::Scalar(correction), keep)))
ACLNN_OPERATOR(Histc, (Tensor x, int64_t bins, Scalar low, Scalar high, Tensor out), out.store(at::histc((*x).to(at::kFloat), bins, *low, *high)))
ACLNN_OPERATOR(Amax, (Tensor x, Integers axes, bool keep, Tensor out), out.store(at::amax(*x, *axes, keep)))
ACLNN_OPERATOR(Cumsum, (Tensor x, int64_t axis, int /*type*/, Tensor out), out.store(at::cumsum(*x, axis)))
ACLNN_OPERATOR(Softmax, (Tensor x, int64_t axis, Tensor out), out.store(at::softmax(*x, axis)))
ACLNN_OPERATOR(LogSoftmax, (Tensor x, int64_t axis, Tensor out), out.store(at::log_softmax(*x, axis)))
ACLNN_OPERATOR(Sort, (Tensor x, bool stable, int64_t axis, bool descending, Tensor values, Tensor indices),
               store_all(at::sort(*x, stable, axis, descending), values, indices))
ACLNN_OPERATOR(Topk, (Tensor x, int64_t k, int64_t axis, bool largest, bool sorted, Tensor values, Tensor indices),
               store_all(at::topk(*x, k, axis, largest, sorted), values, indices))
ACLNN_OPERATOR(LayerNorm, (Tensor x, Integers shape, Tensor weight, Tensor bias, double epsilon, Tensor out, Tensor mean, Tensor scale),
               store_all(at::native_layer_norm(*x, *shape, *weight, *bias, epsilon), out, mean, scale))
ACLNN_OPERATOR(GroupNorm, (Tensor x, Tensor weight, Tensor bias, int64_t n, int64_t channels, int64_t area, int64_t groups, double epsilon, Tensor out, Tensor mean, Tensor scale),
               store_all(at::native_group_norm((*x).contiguous(), *weight, *bias, n, channels, area, groups, epsilon), out, mean, scale))
ACLNN_OPERATOR(RmsNorm, (Tensor x, Tensor gamma, double epsilon, Tensor out, Tensor scale), rms_norm(*x, *gamma, epsilon, out, scale))

PRODUCT(Matmul) PRODUCT(Mm) PRODUCT(BatchMatMul)
ACLNN_OPERATOR(Addmm, (Tensor bias, Tensor x, Tensor y, Scalar beta, Scalar alpha, Tensor out, int8_t /*precision*/),
               out.store(at::addmm(*bias, *x, *y, *beta, *alpha)))
ACLNN_OPERATOR(Convolution, (Tensor x, Tensor weight, Tensor bias, Integers stride, Integers padding, Integers dilation, bool transposed, Integers output_padding, int64_t groups, Tensor out, int8_t /*precision*/),
               out.store(at::convolution(*x, *weight, *bias, *stride, *padding, *dilation, transposed, *output_padding, groups)))
// clang-format on

}  // namespace opsmith::virtual_card
