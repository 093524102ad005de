// SoftMax and its relatives. They work in float, whatever the tensors' type.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

// A block for each row, filled with its value. It does nothing if it has no tensor.
class Statistic {
 public:
  Statistic(const Call& call, const char* role, const LocalRef* tensor, int64_t rows, Use use) {
    if (tensor == nullptr) return;
    type_ = tensor->type;
    data_ = vector_bytes(call, role, *tensor, rows * block_bytes);
    record_use(call, role, *tensor, Pipe::vector, use, rows * block_bytes);
  }

  float get(int64_t row, float otherwise) const {
    if (data_ != nullptr) load_floats(&otherwise, data_ + row * block_bytes, type_, 1);
    return otherwise;
  }

  void set(int64_t row, float value) const {
    if (data_ == nullptr) return;
    Scalar element;
    store_floats(&element.bits, type_, &value, 1);
    fill_span(data_ + row * block_bytes, type_, element, block_bytes / size_of(type_));
  }

 private:
  uint8_t* data_ = nullptr;
  DType type_ = DType::float32;
};

}  // namespace

void softmax(const Call& call, const LocalRef& dst, const LocalRef& src, const Softmax& form) {
  using Kind = Softmax::Kind;
  if (!current_core().has(Memory::ub)) return;
  const auto [rows, count] = form.valid;
  const int64_t row_bytes = form.padded.columns * size_of(src.type);
  if (rows == 0 || count == 0 || rows > form.padded.rows || count > form.padded.columns ||
      row_bytes % block_bytes != 0) {
    fault(call, "got shape {", form.padded.rows, ", ", form.padded.columns, ", ", rows, ", ", count,
          "}; pass SoftMaxShapeInfo{rows, columns padded to 32 bytes, rows, valid columns}");
  }
  if (form.kind == Kind::logarithm) note(call, "takes the logarithm to base 10; multiply by ln 10 for PyTorch's");
  const uint8_t* const in = vector_input(call, "src", src, {count * size_of(src.type), row_bytes, rows});
  const Statistic earlier_sums(call, "the earlier sums", form.earlier_sums, rows, Use::read);
  const Statistic earlier_maxima(call, "the earlier maxima", form.earlier_maxima, rows, Use::read);
  const Statistic sums(call, "the sum tensor", form.sums, rows, Use::write);
  const Statistic maxima(call, "the max tensor", form.maxima, rows, Use::write);
  const Statistic rescales(call, "the expMax tensor", form.rescales, rows, Use::write);
  uint8_t* const out = vector_output(call, "dst", dst, form.padded.rows * row_bytes);

  charge(call, 2 * rows * count * work_of::element);
  float* const values = scratch_floats(2 * count);
  float* const powers = values + count;
  const auto apply = [length = count](Op op, float* result, const float* operand, float scalar) {
    map_span(op, result, DType::float32, operand, nullptr, Scalar::of(scalar), DType::float32, length);
  };
  for (int64_t row = 0; row < rows; ++row) {
    load_floats(values, in + row * row_bytes, src.type, count);
    const float earlier_largest = earlier_maxima.get(row, -INFINITY);
    const bool is_given = form.kind == Kind::from_statistics;
    const float largest = is_given ? earlier_largest : std::max(earlier_largest, *std::max_element(values, powers));
    apply(Op::sub, values, values, largest);
    apply(Op::exp, powers, values, 0);
    const float rescale = form.earlier_maxima == nullptr ? 0 : std::exp(earlier_largest - largest);
    double total = rescale * earlier_sums.get(row, 0);
    for (int64_t i = 0; !is_given && i < count; ++i) total += powers[i];
    const auto sum = static_cast<float>(total);
    if (form.kind == Kind::logarithm) {
      apply(Op::sub, powers, values, std::log(sum));
      apply(Op::mul, powers, powers, std::numbers::log10e_v<float>);
    } else if (form.kind != Kind::flash) {
      apply(Op::div, powers, powers, sum);
    }
    store_floats(out + row * row_bytes, dst.type, powers, count);
    sums.set(row, sum);
    maxima.set(row, largest);
    rescales.set(row, rescale);
  }
}

}  // namespace opsmith::emulator
