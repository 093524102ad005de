#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sandbox/compare/pointers.hpp"
#include "sandbox/compare/ties.hpp"
#include "sandbox/judge/case_score.hpp"

namespace opsmith::sandbox {

/// One set of values for a case, and what the reference made of them.
struct InputDraw {
  SavedOutputs outputs;  ///< Its name is also that of the inputs' file.
  std::vector<Ranking> rankings;
  std::vector<int> changed_inputs;
  /// Those of them that the reference does not return. Their new values are the last of the `outputs`.
  std::vector<int> compared_inputs;
  bool in_place = false;  ///< The reference returns nothing, so those are the only ones.
  bool trivial = false;   ///< The outputs are empty, one repeated value, or the inputs' own bytes.
  std::vector<bool> trivial_outputs;
  /// The names of the outputs that follow when ties in a sort inside the reference break in other ways.
  std::vector<std::string> other_tie_breaks;
  /// How far each output is from a float64 reference, at the worst element. Empty unless that was cheap to learn.
  std::vector<double> rounding;
  std::vector<Pointer> pointers;
  bool has_exact = false;  ///< Whether its float64 results are saved too, rounded to its dtypes, as `<name>.exact`.
};

struct ExpectedCase {
  size_t index = 0;    ///< In the operator's order. Derived cases follow its own.
  std::string inputs;  ///< Their dtypes, shapes and values, in words.
  size_t input_bytes = 0;
  std::string skip;     ///< Why the case cannot be run, or empty.
  bool faulty = false;  ///< Whether that is the operator's fault.
  std::string weakness;
  Tolerance tolerance;
  bool quantises = false;
  std::vector<InputDraw> draws;  ///< Two, unless the case is large, slow or derived.
  bool deferred = false;         ///< Skipped to keep a try quick.
  std::optional<size_t> origin;  ///< The index of the case that it is derived from.
  bool may_be_refused = false;   ///< Its shape is none of the operator's own.
};

/// Starts the note which says that the expected values are not those of the vendor's own operators.
inline constexpr std::string_view kCpuVersionsNote = "the reference ran on opsmith's CPU version of ";

/// An operator's drawn inputs, and its reference's outputs for them, on disk for as long as this lives.
struct ReferenceRun {
  fs::path inputs;
  std::vector<ExpectedCase> cases;
  bool postprocesses = false;
  std::shared_ptr<void> owner;
  std::vector<std::string> notes;  ///< For the verdict: what stood in for a card or a package.

  fs::path inputs_of(const InputDraw& draw) const { return inputs / (draw.outputs.name + ".pt"); }
};

/// Compares the count, shapes and dtypes of some outputs with a draw's.
CaseScore match_specs(Precision precision, const std::vector<TensorSpec>& actual, const InputDraw& draw);
/// Compares their values, once those have matched.
CaseScore match_values(const Rule& rule, const SavedOutputs& actual, const InputDraw& draw);

}  // namespace opsmith::sandbox
