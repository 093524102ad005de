#include "sandbox/reference/expected.hpp"

#include <fmt/ranges.h>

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
    const SavedBytes saved = actual.open(i);
    const SavedBytes wanted = draw.outputs.open(i);
    const Bytes bytes = rewritten.contains(i) ? Bytes(rewritten.at(i)) : saved.bytes();
    const bool may_differ_by_ties = rule.precision == Precision::standard && !draw.other_tie_breaks.empty() &&
                                    !rewritten.contains(i) && !bytes.empty() && bytes.size() == wanted.bytes().size();
    const std::vector<std::byte> nearest =
        may_differ_by_ties ? nearest_tie_break(draw, i, {actual.specs[i].dtype, bytes}, wanted.bytes())
                           : std::vector<std::byte>();
    const Comparison comparison = compare(
        rule, {actual.specs[i], bytes}, {draw.outputs.specs[i], may_differ_by_ties ? Bytes(nearest) : wanted.bytes()});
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
