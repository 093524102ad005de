#include "sandbox/emulator/cost/vector_costs.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include "sandbox/emulator/cost/figures.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {
namespace {

struct RateOfCalls {
  std::string_view names;
  VectorRate rate;
};

// A call that is not here is one instruction that does a repeat in a cycle.
constexpr auto vector_rates = std::to_array<RateOfCalls>({
    // Single instructions, from the vendor's tables.
    {"Exp Ln Sqrt Div vexp vln vsqrt vdiv", {2, 4, 1.5}},
    {"MulAddDst GatherMask", {2, 2, 1.5}},
    {"WholeReduceSum WholeReduceMax WholeReduceMin ReduceRepeat", {7, 7, 2}},
    {"BlockReduceSum BlockReduceMax BlockReduceMin ReduceDataBlock", {1, 7, 1.5}},
    {"Gather", {13, 26}},
    {"Sort32", {32, 64}},
    {"MrgSort", {16, 16}},
    {"Transpose TransDataTo5HD", {2, 2}},
    // The library's sequences, reckoned from the formulas in its documentation.
    {"ReduceSum ReduceMean Sum Mean", {3, 7, 4}},  // mskpp has the shorter time for a sum of floats
    {"ReduceMax ReduceMin ReduceProd", {7, 7, 5}},
    {"Log Log2 Log10", {3, 5, 2}},
    {"Floor Ceil Round Trunc Frac Sign ClampMax ClampMin Xor CreateVecIndex ArithProgression", {2, 4, 3}},
    {"Broadcast BroadCast Concat Extract", {2, 2, 3}},
    {"AscendQuant AscendDequant AscendAntiQuant", {4, 4, 3}},
    {"Sigmoid Silu Swish ReGlu FasterGelu", {7, 11, 5}},
    {"Tanh Sinh Cosh SwiGLU Fmod", {10, 20, 8}},
    {"Gelu FasterGeluV2 GeGLU Atanh Asinh Acosh", {14, 22, 11}},
    {"Erf Sin Cos", {28, 56, 24}},
    {"Erfc Tan Asin Acos Atan Power", {45, 90, 38}},
    {"Lgamma", {150, 300, 120}},
    {"SoftMax LogSoftMax SoftmaxFlashV2", {16, 32, 14}},
    {"SimpleSoftMax", {7, 14, 4}},
    {"LayerNorm", {20, 40, 18}},
    {"RmsNorm CumSum", {12, 24, 12}},
    {"Sort TopK", {90, 180, 10}},
});

VectorRate find_rate(std::string_view api) {
  for (const auto& [names, rate] : vector_rates) {
    for (size_t at = 0; (at = names.find(api, at)) != std::string_view::npos; at += api.size()) {
      const size_t end = at + api.size();
      if ((at == 0 || names[at - 1] == ' ') && (end == names.size() || names[end] == ' ')) return rate;
    }
  }
  return {};
}

constexpr int64_t bank_groups = 16;
constexpr int64_t bank_bytes = 64 << 10;  // from one bank of a group to the next
constexpr int64_t blocks_in_repeat = repeat_bytes / block_bytes;

// How many blocks of a repeat lie in each bank group, a byte for each group.
using GroupCounts = std::array<uint8_t, bank_groups>;

void count_blocks(const VectorOperand& operand, GroupCounts& counts) {
  const int64_t blocks = operand.block_stride == 0 ? 1 : blocks_in_repeat;
  for (int64_t block = 0; block < blocks; ++block)
    ++counts[static_cast<uint64_t>(operand.address / block_bytes + block * operand.block_stride) % bank_groups];
}

}  // namespace

void VectorCall::reset() {
  source_count_ = 0;
  repeats_ = 0;
  known_rates_.clear();
}

VectorRate VectorCall::rate_of(const char* api) {
  for (const auto& [known, rate] : known_rates_) {
    if (known == api) return rate;
  }
  return known_rates_.emplace_back(api, find_rate(api)).second;
}

void VectorCall::add_source(const VectorOperand& source) {
  repeats_ = std::max(repeats_, source.repeats);
  const bool is_known = source_count_ > 0 && sources_[0].address == source.address;
  if (source_count_ < sources_.size() && !is_known) sources_[source_count_++] = source;
}

// A group of banks serves one read and one write in a cycle, and a bank one of either.
double VectorCall::bank_cycles(const VectorOperand& destination) const {
  const std::span sources(sources_.data(), source_count_);
  const auto is_plain = [](const VectorOperand& operand) { return operand.block_stride == 1; };
  if (is_plain(destination) && std::ranges::all_of(sources, is_plain)) {
    const auto apart = [](const VectorOperand& a, const VectorOperand& b) {
      return static_cast<uint64_t>(a.address - b.address) / block_bytes % bank_groups;
    };
    if (sources.size() == 2 && apart(sources[0], sources[1]) != blocks_in_repeat) return 2;
    // Operands that start in the same group miss each other, since a write comes some cycles after its read.
    const auto meets_the_write = [&](const VectorOperand& source) {
      return source.address / bank_bytes == destination.address / bank_bytes && apart(source, destination) != 0;
    };
    return std::ranges::any_of(sources, meets_the_write) ? figures::read_write_conflict : 1;
  }
  GroupCounts reads{};
  GroupCounts writes{};
  for (const VectorOperand& source : sources) count_blocks(source, reads);
  count_blocks(destination, writes);
  return std::max(std::ranges::max(reads), std::ranges::max(writes));
}

CallCost VectorCall::finish(const char* api, const VectorOperand& destination) {
  const VectorRate rate = source_count_ == 0 ? VectorRate() : rate_of(api);
  const auto repeats = static_cast<double>(std::max(repeats_, destination.repeats));
  const double per_repeat =
      size_of(source_count_ == 0 ? destination.type : sources_[0].type) >= 4 ? rate.wide : rate.narrow;
  const double waste = std::max(0.0, bank_cycles(destination) - per_repeat);
  source_count_ = 0;
  repeats_ = 0;
  // The compiler puts a barrier between dependent calls, and nearly all are, so the latency holds the pipe.
  return {.work = repeats * per_repeat,
          .waste = repeats * waste,
          .overhead = rate.instructions * figures::vector_instruction,
          .bytes = repeats * repeat_bytes};
}

}  // namespace opsmith::emulator
