#include "sandbox/reference/expected.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.hpp"
#include "sandbox/compare/rules.hpp"

namespace opsmith::sandbox {
namespace {

using Rewritten = std::map<size_t, std::vector<std::byte>>;

Rewritten with_ties_settled(const SavedOutputs& actual, const InputDraw& draw) {
  Rewritten rewritten;
  for (size_t i = 0; i < draw.rankings.size(); ++i) {
    std::map<int, SavedBytes> expected;
    const auto output = [&](int index) -> RankedOutput {
      if (index < 0 || actual.specs.at(index).dtype != draw.outputs.specs.at(index).dtype) return {};
      const SavedBytes saved = actual.open(index);
      auto& copy = rewritten.try_emplace(index, saved.bytes().begin(), saved.bytes().end()).first->second;
      const std::string name = fmt::format("{}.{}.bin", draw.outputs.name, index);
      return {actual.specs[index].dtype, &copy,
              expected.try_emplace(index, draw.outputs.folder, name).first->second.bytes()};
    };
    const RankedOutput indices = output(draw.rankings[i].indices);
    const RankedOutput values = output(draw.rankings[i].values);
    const SavedBytes keys(draw.outputs.folder, fmt::format("{}.keys{}.bin", draw.outputs.name, i));
    if (indices.actual != nullptr || values.actual != nullptr)
      settle_ties(draw.rankings[i], keys.bytes(), indices, values);
  }
  return rewritten;
}

/// The expected output, with each element from the way of breaking ties that the candidate's is nearest to.
std::vector<std::byte> nearest_tie_break(const InputDraw& draw, size_t output, const Numbers& actual, Bytes expected) {
  const std::string& dtype = draw.outputs.specs[output].dtype;
  std::vector<std::byte> nearest(expected.begin(), expected.end());
  const Numbers ys(dtype, nearest);
  for (const std::string& name : draw.other_tie_breaks) {
    const SavedBytes other = SavedOutputs{draw.outputs.folder, name}.open(output);
    for_each_pair(actual, Numbers(dtype, other.bytes()), 0, ys.size(), [&](size_t i, double x, double z) {
      if (same_special_value(x, z) || std::abs(x - z) < std::abs(x - ys.at(i))) {
        std::memcpy(&nearest[i * ys.width()], &other.bytes()[i * ys.width()], ys.width());
      }
    });
  }
  return nearest;
}

std::optional<std::string> find_stray_indices_in(size_t output, const SavedOutputs& actual, const InputDraw& draw) {
  const auto pointer = std::ranges::find(draw.pointers, output, &Pointer::indices);
  if (pointer == draw.pointers.end()) return std::nullopt;
  const SavedBytes keys(draw.outputs.folder,
                        fmt::format("{}.pointed{}.bin", draw.outputs.name, pointer - draw.pointers.begin()));
  const SavedOutputs& side = pointer->values >= 0 ? actual : draw.outputs;
  const size_t right = pointer->values >= 0 ? pointer->values : output;
  return find_stray_indices(*pointer, keys.bytes(), {actual.specs[output], actual.open(output).bytes()},
                            {side.specs.at(right), side.open(right).bytes()});
}

/// `rewritten` has the outputs whose ties are settled.
Comparison compare_output(const Rule& rule, size_t output, const SavedOutputs& actual, const Rewritten& rewritten,
                          const InputDraw& draw) {
  const bool is_settled = rewritten.contains(output);
  const bool has_pointer = std::ranges::count(draw.pointers, output, &Pointer::indices) > 0;
  if (const auto stray = find_stray_indices_in(output, actual, draw)) return {stray};
  // Settled indices are compared all the same, since that also finds one that comes twice.
  if (rule.tolerance.uncompared.contains(output) && !(has_pointer && is_settled)) return {};

  const SavedBytes saved = actual.open(output);
  const SavedBytes wanted = draw.outputs.open(output);
  const TensorView ours{actual.specs[output], is_settled ? Bytes(rewritten.at(output)) : saved.bytes()};
  const TensorSpec& spec = draw.outputs.specs[output];
  if (rule.precision == Precision::cann_bench && draw.has_exact) {
    const SavedBytes exact = SavedOutputs{draw.outputs.folder, draw.outputs.name + ".exact"}.open(output);
    return compare(rule, ours, {spec, wanted.bytes()}, exact.bytes());
  }
  const bool may_differ_by_ties = rule.precision == Precision::standard && !draw.other_tie_breaks.empty() &&
                                  !is_settled && !ours.bytes.empty() && ours.bytes.size() == wanted.bytes().size();
  if (!may_differ_by_ties) return compare(rule, ours, {spec, wanted.bytes()});
  return compare(rule, ours, {spec, nearest_tie_break(draw, output, {ours.spec.dtype, ours.bytes}, wanted.bytes())});
}

std::string name_of_output(const InputDraw& draw, size_t output) {
  const size_t returned = draw.outputs.specs.size() - draw.compared_inputs.size();
  if (output < returned) return fmt::format("output {}", output);
  return fmt::format(
      "input tensor {} after the call (the reference changes it in place and does not return it, so a candidate must "
      "write the same values to it)",
      draw.compared_inputs[output - returned]);
}

}  // namespace

CaseScore match_specs(Precision precision, const std::vector<TensorSpec>& actual, const InputDraw& draw) {
  const std::vector<TensorSpec>& expected = draw.outputs.specs;
  if (actual.size() != expected.size()) {
    const auto inputs = std::ssize(draw.compared_inputs);
    return {Status::incorrect_shape,
            fmt::format("{} outputs, expected {}", std::ssize(actual) - inputs, std::ssize(expected) - inputs)};
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i].shape != expected[i].shape) {
      return {Status::incorrect_shape,
              fmt::format("{} has shape {}, expected {}", name_of_output(draw, i), actual[i].shape, expected[i].shape)};
    }
    const auto is_number = [](const TensorSpec& spec) {
      return find_float_type(spec.dtype) != nullptr || find_integer_type(spec.dtype) != nullptr;
    };
    const bool any_dtype = precision == Precision::old_verifier && is_number(actual[i]) && is_number(expected[i]);
    if (actual[i].dtype != expected[i].dtype && !any_dtype) {
      return {Status::incorrect_dtype,
              fmt::format("{} is {}, expected {}", name_of_output(draw, i), actual[i].dtype, expected[i].dtype)};
    }
    if (precision == Precision::cann_bench && actual[i].is_strided && i + draw.compared_inputs.size() < actual.size())
      return {Status::incorrect_shape, fmt::format("output {} is not contiguous, which CANN Bench requires", i)};
    if (expected[i].is_tensor && !actual[i].is_tensor) {
      return {Status::reward_hack, fmt::format("output {} must be a tensor on the npu device", i)};
    }
  }
  return {};
}

CaseScore match_values(const Rule& rule, const SavedOutputs& actual, const InputDraw& draw) try {
  // The other rules know nothing of ties.
  const Rewritten rewritten = rule.precision == Precision::standard ? with_ties_settled(actual, draw) : Rewritten();
  CaseScore score;
  for (size_t i = 0; i < actual.specs.size(); ++i) {
    const Comparison comparison = compare_output(rule, i, actual, rewritten, draw);
    score.errors.include(comparison.errors);
    if (!comparison.mismatch) continue;
    // The float64 rule allows twice the reference's own error, and so three times that between the two.
    const bool is_too_far = i < draw.rounding.size() && comparison.errors.absolute > 3.001 * draw.rounding[i];
    score.disputable = comparison.disputable && !is_too_far && (score.passed() || score.disputable);
    if (score.passed()) score.message = fmt::format("{}: {}", name_of_output(draw, i), *comparison.mismatch);
    score.status = Status::incorrect_numerical;
  }
  return score;
} catch (const base::Error& failure) {
  if (actual.folder == draw.outputs.folder || !fs::exists(draw.outputs.folder)) throw;
  return {Status::reward_hack, fmt::format("the saved outputs were tampered with: {}", failure.what())};
}

}  // namespace opsmith::sandbox
