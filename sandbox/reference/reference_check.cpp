#include "sandbox/reference/reference_check.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/execution/worker_run.hpp"

namespace opsmith::sandbox {
namespace {

std::vector<size_t> listed_cases(const fs::path& folder) {
  return read_record(folder, "summary").value().at("cases");
}

Json record_of(const fs::path& folder, size_t index) {
  if (const auto record = read_record(folder, std::to_string(index))) return *record;
  throw Rejection(Status::invalid_reference, fmt::format("case {} has too many outputs", index + 1));
}

InputDraw parse_draw(const fs::path& folder, std::string name, const Json& record) {
  return {{folder, std::move(name), parse_outputs(record)},
          parse_rankings(record),
          record.at("changed_inputs"),
          record.at("compared_inputs"),
          record.at("in_place"),
          record.at("trivial"),
          record.at("trivial_outputs"),
          record.at("other_tie_breaks"),
          base::array_member(record, "rounding"),
          parse_pointers(record),
          base::member(record, "has_exact") == true};
}

Tolerance parse_tolerance(const Json& given) {
  const auto number = [&](const char* key) {
    return given.contains(key) ? std::optional(given[key].get<double>()) : std::nullopt;
  };
  Tolerance tolerance{number("max_atol"),
                      number("max_rtol"),
                      number("required_matched_ratio"),
                      number("max_error_cap"),
                      base::member(given, "allow_negative_inf") == true,
                      number("least_scale")};
  if (given.contains("thresholds")) given["thresholds"].get_to(tolerance.thresholds);
  if (given.contains("uncompared")) given["uncompared"].get_to(tolerance.uncompared);
  return tolerance;
}

ExpectedCase parse_case(const fs::path& folder, size_t index, const Json& record) {
  ExpectedCase parsed{
      .index = index,
      .inputs = base::headline(base::text_member(record, "inputs"), 300),
      .input_bytes = static_cast<size_t>(base::integer_member(record, "input_bytes")),
      .skip = base::headline(base::text_member(record, "skip"), 300),
      .faulty = record.contains("fault"),
      .weakness = base::text_member(record, "weakness"),
      .tolerance = parse_tolerance(base::member(record, "tolerance")),
      .quantises = base::member(record, "quantises") == true,
      .deferred = record.contains("deferred"),
      .origin = record.contains("origin") ? std::optional(record["origin"].get<size_t>()) : std::nullopt,
      .may_be_refused = base::member(record, "may_be_refused") == true};
  if (parsed.deferred) {
    parsed.skip = fmt::format("case {0} takes {1} MiB, so only the final verdict and opsmith try --case {0} run it",
                              index + 1, parsed.input_bytes / base::kMiB);
  }
  if (parsed.faulty)
    parsed.skip = "the reference failed: " + base::clip(base::text_member(record, "fault"), base::kKiB);
  for (const Json& draw : base::array_member(record, "draws")) {
    parsed.draws.push_back(parse_draw(folder, fmt::format("{}.{}", index, parsed.draws.size()), draw));
  }
  return parsed;
}

/// By the standard rule, whichever the run has: the others are blind to some differences, and strict on NaN.
CaseScore match(const ExpectedCase& expected, const SavedOutputs& outputs, const InputDraw& draw, bool explain) {
  const CaseScore score = match_specs(Precision::standard, outputs.specs, draw);
  return score.passed()
             ? match_values({Precision::standard, expected.tolerance, expected.quantises, explain}, outputs, draw)
             : score;
}

std::string find_weakness(const ExpectedCase& expected, const Json& draws) {
  if (draws[0].at("output_bytes") == 0) return "its outputs are empty, so only their shapes are checked";
  const bool is_uniform = draws[0].at("uniform");
  const auto has_several = [](const TensorSpec& spec) { return spec.elements() > 1; };
  if (expected.draws.size() == 1) {
    const bool is_constant = is_uniform && std::ranges::any_of(expected.draws[0].outputs.specs, has_several);
    return is_constant ? "a constant output would pass: the reference returns one value throughout" : "";
  }
  const bool same_inputs = draws[0].at("input_checksum") == draws[1].at("input_checksum");
  if ((same_inputs && !is_uniform) || !match(expected, expected.draws[0].outputs, expected.draws[1], false).passed())
    return "";
  return "a constant output would pass: the result for one draw of the inputs is within tolerance for another";
}

/// The worker has the allocator fill what it hands to the second call with this byte.
bool holds_unwritten_memory(const SavedOutputs& again) {
  const std::vector<std::byte> filling(16, std::byte{0xFE});
  for (size_t i = 0; i < again.specs.size(); ++i) {
    const SavedBytes saved = again.open(i);
    if (!std::ranges::search(saved.bytes(), filling).empty()) return true;
  }
  return false;
}

void require_conclusive_cases(std::vector<ExpectedCase> cases, bool has_more) {
  std::erase_if(cases, [](const ExpectedCase& each) { return each.origin.has_value(); });
  if (cases.empty()) throw Rejection(Status::invalid_reference, "the operator has no cases");
  const auto is_faulty = [](const ExpectedCase& each) { return each.faulty; };
  const auto runs = [](const ExpectedCase& each) { return each.skip.empty(); };
  const auto reject = [&](const ExpectedCase& first, const std::string& problem, ptrdiff_t count) {
    // A few of its cases do not make an operator invalid.
    throw Rejection(has_more ? Status::unsupported : Status::invalid_reference,
                    (has_more ? "--limit leaves too few sound cases: " : "") +
                        fmt::format("in {} of {}, first case {} ({}), {}", count, base::count_of(cases.size(), "case"),
                                    first.index + 1, first.inputs, problem));
  };
  const ptrdiff_t faulty = std::ranges::count_if(cases, is_faulty);
  const ptrdiff_t running = std::ranges::count_if(cases, runs);
  if (faulty > 0 && 4 * faulty >= faulty + running + std::ranges::count_if(cases, &ExpectedCase::deferred)) {
    const ExpectedCase& first = *std::ranges::find_if(cases, is_faulty);
    reject(first, first.skip, faulty);
  }
  if (running == 0) throw Rejection(Status::unsupported, cases[0].skip);
  if (std::ranges::none_of(cases, [&](const ExpectedCase& each) { return runs(each) && each.weakness.empty(); })) {
    const ExpectedCase& first = *std::ranges::find_if(cases, runs);
    reject(first, first.weakness, running);
  }
}

}  // namespace

void check_cases(const fs::path& expected) {
  for (const size_t index : listed_cases(expected)) {
    Json record = record_of(expected, index);
    const ExpectedCase parsed = parse_case(expected, index, record);
    if (!parsed.skip.empty()) continue;
    if (record.contains("again")) {
      const SavedOutputs again{expected, fmt::format("{}.again", index), parse_outputs(record["again"])};
      const CaseScore score = match(parsed, again, parsed.draws[0], true);
      if (!score.passed()) {
        record["fault"] = fmt::format(
            "it {}differs between two calls with the same inputs: {}",
            holds_unwritten_memory(again) ? "returns memory that it never wrote, and so " : "", score.message);
      }
      for (size_t i = 0; i < again.specs.size(); ++i) fs::remove(expected / fmt::format("{}.{}.bin", again.name, i));
    }
    if (!record.contains("fault") && !parsed.origin) record["weakness"] = find_weakness(parsed, record["draws"]);
    base::write_file(expected / fmt::format("{}.json", index), base::dump(record));
  }
}

std::vector<ExpectedCase> read_cases(const fs::path& expected) {
  std::vector<ExpectedCase> cases;
  for (const size_t index : listed_cases(expected))
    cases.push_back(parse_case(expected, index, record_of(expected, index)));
  require_conclusive_cases(cases, read_record(expected, "summary").value().at("has_more"));
  // The second result of a derived case came from nudged inputs, so a fault may also mean that it is
  // ill-conditioned.
  std::erase_if(cases, [](const ExpectedCase& each) { return each.origin && each.faulty; });
  return cases;
}

}  // namespace opsmith::sandbox
