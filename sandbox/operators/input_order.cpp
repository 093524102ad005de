#include "sandbox/operators/input_order.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/source_text.hpp"

namespace opsmith::sandbox {
namespace {

struct RunParameter {
  std::string name;
  bool needs_keyword = false;
};

/// Without `*args` and `**kwargs`. Empty if `run` is not made by a `def`.
std::vector<RunParameter> parameters_of_run(const std::string& reference) {
  static const RE2 kLastDefinition(R"((?s)(?:^|.*\n)def[ \t]+run[ \t]*\()", RE2::Latin1);
  static const RE2 kString(R"re("[^"\n]*"|'[^'\n]*')re", RE2::Latin1);
  static const RE2 kName(R"(^\s*(\**)\s*([\w\x80-\xff]*))", RE2::Latin1);
  std::string code = without_prose(reference, true);
  RE2::GlobalReplace(&code, kString, "0");
  re2::StringPiece rest = code;
  if (!RE2::Consume(&rest, kLastDefinition)) return {};
  std::vector<std::string> pieces(1);
  int depth = 1;
  for (const char letter : rest) {
    depth += letter == '(' || letter == '[' || letter == '{'   ? 1
             : letter == ')' || letter == ']' || letter == '}' ? -1
                                                               : 0;
    if (depth == 0) break;
    if (letter == ',' && depth == 1) {
      pieces.emplace_back();
    } else {
      pieces.back() += letter;
    }
  }
  std::vector<RunParameter> parameters;
  bool follows_a_star = false;
  for (const std::string& piece : pieces) {
    std::string stars;
    std::string name;
    RE2::PartialMatch(piece, kName, &stars, &name);
    follows_a_star = follows_a_star || !stars.empty();
    if (stars.empty() && !name.empty()) parameters.push_back({name, follows_a_star});
  }
  return parameters;
}

std::vector<std::string> names_of_inputs(const OrderedJson& definition) {
  std::vector<std::string> names;
  for (const auto& input : definition["inputs"].items()) names.push_back(input.key());
  if (std::ranges::all_of(names, [](const std::string& name) { return RE2::FullMatch(name, R"(\d+)"); }))
    std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(name.size(), name); });
  return names;
}

}  // namespace

std::vector<BoundInput> input_order(const OrderedJson& definition) {
  if (!definition.contains("inputs") || !definition["inputs"].is_object()) return {};
  const bool has_reference = definition.contains("reference") && definition["reference"].is_string();
  const std::vector<RunParameter> parameters =
      parameters_of_run(has_reference ? definition["reference"].get<std::string>() : "");
  const std::vector<std::string> names = names_of_inputs(definition);
  std::vector<std::string> unmatched;  // Inputs that no parameter is named for.
  std::ranges::copy_if(names, std::back_inserter(unmatched), [&](const std::string& name) {
    return std::ranges::count(parameters, name, &RunParameter::name) == 0;
  });

  std::vector<BoundInput> order;
  std::vector<BoundInput> by_keyword;
  auto next_unmatched = unmatched.begin();
  bool follows_a_gap = false;
  for (const RunParameter& parameter : parameters) {
    if (std::ranges::count(names, parameter.name) > 0) {
      const bool needs_keyword = follows_a_gap || parameter.needs_keyword;
      (needs_keyword ? by_keyword : order).push_back({parameter.name, needs_keyword ? parameter.name : ""});
    } else if (next_unmatched != unmatched.end() && !parameter.needs_keyword) {
      order.push_back({*next_unmatched++, ""});
    } else {
      follows_a_gap = true;
    }
  }
  for (; next_unmatched != unmatched.end(); ++next_unmatched) order.push_back({*next_unmatched, ""});
  order.insert(order.end(), by_keyword.begin(), by_keyword.end());

  if (unmatched.size() > 1 && unmatched.size() < names.size() &&
      !std::ranges::equal(order, names, {}, &BoundInput::name)) {
    throw base::Error(
        "the definition's inputs are not in the order of run's parameters, and {} are not named as any of those; "
        "give each input the name of its parameter",
        base::join(unmatched, ", "));
  }
  return order;
}

}  // namespace opsmith::sandbox
