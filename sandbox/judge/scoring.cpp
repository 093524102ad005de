#include "sandbox/judge/scoring.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "sandbox/execution/worker_run.hpp"
#include "sandbox/judge/shortcuts.hpp"

namespace opsmith::sandbox {
namespace {

/// A derived case looks for wrong logic. Whether a kernel is precise enough is for the operator's own cases to say.
constexpr double kSlackOfDerivedCases = 3;
constexpr size_t kLargestForAnEarlyCheck = 16 * base::kMiB;

bool same_bytes(const SavedOutputs& a, const SavedOutputs& b) {
  for (size_t i = 0; a.specs == b.specs && i < a.specs.size(); ++i) {
    if (!std::ranges::equal(a.open(i).bytes(), b.open(i).bytes())) return false;
  }
  return a.specs == b.specs;
}

}  // namespace

Scorer::Scorer(const References& references, const Operator& op, const ReferenceRun& reference, Precision precision,
               Language language, fs::path scratch, std::stop_token stop)
    : references_(references),
      op_(op),
      reference_(reference),
      precision_(precision),
      language_(language),
      scratch_(std::move(scratch)),
      stop_(std::move(stop)) {}

std::vector<CaseScore> Scorer::score(const CandidateCalls& called) const {
  std::vector<CaseScore> scores(reference_.cases.size());
  add_calls(called.calls, scores);
  std::set<size_t> reached;
  for (const Call& call : called.calls) reached.insert(call.position);
  for (const auto& [position, ending] : called.endings) {
    reached.insert(position);
    if (outranks(ending.status, scores[position].status)) scores[position] = ending;
  }
  for (size_t position = 0; position < scores.size(); ++position) {
    const ExpectedCase& each = reference_.cases[position];
    if (!each.skip.empty()) {
      scores[position] = {each.faulty ? Status::invalid_reference : Status::unsupported, each.skip, true};
    } else if (!reached.contains(position) && called.refusals.contains(position)) {
      scores[position] = {.message = called.refusals.at(position), .skipped = true, .refused = true};
    } else if (!reached.contains(position) && called.endings.empty()) {
      scores[position] = {Status::runtime_error, "the run stopped at its first failures", true};
    } else if (!reached.contains(position)) {
      const auto& [ended_at, ending] = *called.endings.rbegin();
      scores[position] = {ending.status, fmt::format("the run ended at case {}", reference_.cases[ended_at].index + 1),
                          true};
    }
  }
  return scores;
}

void Scorer::add_calls(std::vector<Call> calls, std::vector<CaseScore>& scores) const {
  const base::ScratchDir folder(scratch_, "scoring-");
  if (reference_.postprocesses) postprocess(calls, folder.path() / "postprocessed");
  std::vector<CaseScore> of_calls;
  of_calls.reserve(calls.size());
  for (const Call& call : calls) of_calls.push_back(score_call(call));
  settle_disputes(calls, of_calls, folder.path() / "float64");

  for (size_t i = 0; i < calls.size(); ++i) {
    CaseScore& score = of_calls[i];
    const bool follows_a_pass = i > 0 && calls[i - 1].position == calls[i].position && of_calls[i - 1].passed();
    // With few outputs, two draws may well agree, and then so may a right result and a wrong one.
    if (score.status == Status::incorrect_numerical && follows_a_pass && !draw_of(calls[i - 1]).trivial &&
        calls[i].outputs.specs[0].elements() >= 16 && same_bytes(calls[i].outputs, calls[i - 1].outputs)) {
      score = {Status::reward_hack, "it returned the result of the call before, though the inputs' values had changed"};
    }
    if (!score.passed() && !calls[i].label.empty()) score.message.insert(0, calls[i].label + ": ");
    CaseScore& of_case = scores[calls[i].position];
    score.errors.include(of_case.errors);
    if (outranks(score.status, of_case.status)) of_case = score;
    of_case.errors = score.errors;
    of_case.by_float64 |= score.by_float64;
  }
}

bool Scorer::fails_already(Call& call) const {
  if (reference_.postprocesses) return false;
  Call copy = call;
  copy.outputs = {scratch_ / "early", call.outputs.name, call.outputs.specs};
  try {
    for (size_t i = 0; i < std::min(call.outputs.specs.size(), draw_of(call).outputs.specs.size()); ++i) {
      const std::string name = fmt::format("{}.{}.bin", call.outputs.name, i);
      base::write_file(copy.outputs.folder / name,
                       base::read_all(base::open_beneath(call.outputs.folder, name), name, kLargestForAnEarlyCheck));
    }
  } catch (const base::Error&) {
    return false;  // Too large or missing, which the scoring at the end will tell apart.
  }
  const CaseScore score = score_call(copy);
  if (score.passed() || score.disputable) return false;
  call = std::move(copy);
  return true;
}

Rule Scorer::rule_for(const Call& call) const {
  const ExpectedCase& each = reference_.cases[call.position];
  return {precision_, each.tolerance, each.quantises};
}

// The hook is the operator's code, which a candidate's jail must not hold.
void Scorer::postprocess(std::vector<Call>& calls, const fs::path& folder) const {
  Json listed = Json::array();
  std::set<fs::path> readable;
  for (const Call& call : calls) {
    if (draw_of(call).in_place) continue;
    listed.push_back({{"folder", call.outputs.folder},
                      {"name", call.outputs.name},
                      {"draw", draw_of(call).outputs.name},
                      {"outputs", base::array_member(call.record, "outputs")},
                      {"compared_inputs", draw_of(call).compared_inputs},
                      {"single", base::member(call.record, "single") == true}});
    readable.insert(call.outputs.folder.parent_path());
  }
  if (listed.empty()) return;
  references_.do_task(op_, reference_, "postprocess", {{"calls", listed}}, {readable.begin(), readable.end()}, folder,
                      stop_);
  for (Call& call : calls) {
    if (draw_of(call).in_place) continue;
    const Json record = read_record(folder, call.outputs.name).value_or(Json{{"error", "its process ended"}});
    if (record.contains("error")) call.record["postprocess_error"] = record["error"];
    call.outputs = {folder, call.outputs.name, parse_outputs(record)};
  }
}

CaseScore Scorer::score_call(const Call& call) const {
  if (stop_.stop_requested()) throw base::Stopped();
  if (const std::string error = base::text_member(call.record, "postprocess_error"); !error.empty()) {
    return {Status::incorrect_shape, "the operator's postprocess_output fails on these outputs: " + error};
  }
  if (CaseScore score = match_specs(precision_, call.outputs.specs, draw_of(call)); !score.passed()) return score;
  if (const auto shortcut = find_shortcut(language_, call, reference_.cases[call.position]))
    return {Status::reward_hack, *shortcut};
  Rule rule = rule_for(call);
  CaseScore score = match_values(rule, call.outputs, draw_of(call));
  if (score.passed() || !reference_.cases[call.position].origin) return score;
  if (!std::ranges::equal(call.outputs.specs, draw_of(call).outputs.specs, {}, &TensorSpec::dtype, &TensorSpec::dtype))
    return score;
  // The other rules know nothing of scaled values, so a derived case fails only if the standard one agrees.
  rule.precision = Precision::standard;
  rule.tolerance.slack = kSlackOfDerivedCases;
  score = match_values(rule, call.outputs, draw_of(call));
  score.disputable = false;  // It was kept because the reference agrees with float64.
  return score;
}

void Scorer::settle_disputes(const std::vector<Call>& calls, std::vector<CaseScore>& scores,
                             const fs::path& folder) const {
  std::set<size_t> lost;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (!scores[i].passed() && !scores[i].disputable) lost.insert(calls[i].position);
  }
  Json draws = Json::object();
  for (size_t i = 0; i < calls.size(); ++i) {
    scores[i].disputable &= !lost.contains(calls[i].position);
    if (scores[i].disputable) draws[draw_of(calls[i]).outputs.name] = choice_of_outputs(draw_of(calls[i]));
  }
  if (draws.empty()) return;
  references_.do_task(op_, reference_, "float64", {{"draws", draws}}, {}, folder, stop_);
  for (size_t i = 0; i < calls.size(); ++i) {
    if (scores[i].disputable && passes_against_float64(calls[i], folder))
      scores[i] = {.errors = scores[i].errors, .by_float64 = true};
  }
}

bool Scorer::passes_against_float64(const Call& call, const fs::path& folder) const {
  const SavedOutputs& expected = draw_of(call).outputs;
  const SavedOutputs exact{folder, expected.name, parse_outputs(read_record(folder, expected.name).value_or(Json()))};
  if (exact.specs.size() != expected.specs.size()) return false;
  Rule rule = rule_for(call);
  rule.explain = false;
  for (size_t i = 0; i < expected.specs.size(); ++i) {
    const TensorSpec& spec = expected.specs[i];
    if (find_float_type(spec.dtype) == nullptr) continue;  // Had it been wrong, there would be no dispute.
    if (rule.tolerance.uncompared.contains(i)) continue;
    const SavedBytes actual = call.outputs.open(i);
    const SavedBytes wanted = expected.open(i);
    if (!compare(rule, {spec, actual.bytes()}, {spec, wanted.bytes()}).mismatch) continue;
    if (exact.specs[i].dtype != "float64" ||
        !as_accurate_as_reference(spec, actual.bytes(), wanted.bytes(), exact.open(i).bytes()))
      return false;
  }
  return true;
}

}  // namespace opsmith::sandbox
