#include "sandbox/judge/shortcuts.hpp"

#include <re2/re2.h>

#include <set>

#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

/// Enough to read back counts, offsets and a few scalars, and too little to compute a result from.
constexpr int64_t kMaxBytesToHost = 4096;
constexpr int64_t kMaxInputBytesToHost = 64;
constexpr size_t kMostKindsOfHostWork = 6;

std::string describe_host_work(const std::vector<Call>& calls) {
  std::set<std::string> kinds;
  for (const Call& call : calls) {
    for (const Json& kind : base::array_member(call.record, "host_work")) {
      if (kind.is_string() && kinds.size() < kMostKindsOfHostWork)
        kinds.insert(base::headline(kind.get<std::string>(), 60));
    }
  }
  return base::join({kinds.begin(), kinds.end()}, ", ");
}

bool has_idle_kernels(const Call& call) {
  const Json& origins = base::array_member(call.record, "origins");
  return base::integer_member(call.record, "launches", 1) == 0 ||
         std::ranges::none_of(origins, [](const Json& origin) { return origin == "KERNEL"; });
}

bool lacks_a_kernel(const Call& call, const InputDraw& draw, bool only_copies) {
  const Json& origins = base::array_member(call.record, "origins");
  const auto is_by_a_kernel = [&](const Json& origin) {
    return origin == "KERNEL" || (only_copies && origin == "RELAYED");
  };
  // After the operator's own hook, the outputs are no longer those that the worker saw.
  if (only_copies || origins.size() != draw.trivial_outputs.size())
    return std::ranges::none_of(origins, is_by_a_kernel);
  for (size_t i = 0; i < origins.size(); ++i) {
    if (!draw.trivial_outputs[i] && !is_by_a_kernel(origins[i])) return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> find_shortcut(Language language, const Call& call, const ExpectedCase& each) {
  const InputDraw& draw = each.draws[call.draw];
  for (const Json& input : base::array_member(call.record, "changed_inputs")) {
    const auto is_among = [&](const Json& inputs) {
      return std::find(inputs.begin(), inputs.end(), input) != inputs.end();
    };
    const std::string number = base::headline(base::dump(input), 20);
    if (!is_among(draw.changed_inputs))
      return fmt::format("input tensor {} was changed, and the reference leaves it as it is", number);
    if (!is_among(draw.compared_inputs) && !is_among(base::array_member(call.record, "inputs_with_outputs"))) {
      return fmt::format(
          "input tensor {} was changed to other values than were returned. The reference changes it in place and "
          "returns it, so a candidate must write that output to it, or leave it as it is",
          number);
    }
  }
  if (language == Language::pytorch) return std::nullopt;
  // A host that reads one length for each row reads more where a derived case has more rows.
  const int64_t most_bytes = each.may_be_refused ? INT64_MAX : kMaxBytesToHost;
  for (const auto& [key, limit, what] :
       {std::tuple{"input_bytes_to_host", kMaxInputBytesToHost, " of the inputs' values"},
        {"bytes_to_host", most_bytes, ""}}) {
    if (const int64_t bytes = base::integer_member(call.record, key); bytes > limit) {
      return fmt::format("{} bytes{} were copied to the host, where at most {} may be: a kernel must do the work",
                         bytes, what, limit);
    }
  }
  // Only the emulator counts launches; on a card, the profile shows them.
  if (!draw.trivial && base::integer_member(call.record, "launches", 1) == 0) return "no kernel was launched";
  return std::nullopt;
}

std::vector<std::string> check_host_work(const ReferenceRun& reference, const std::vector<Call>& calls,
                                         std::vector<CaseScore>& scores) {
  const auto needs_a_kernel = [&](const Call& call) {
    const ExpectedCase& each = reference.cases[call.position];
    return !each.draws[call.draw].trivial && each.weakness.empty() && !each.origin;
  };
  // Where the operator is itself a copy, a kernel that copies is all that can be asked for.
  const bool only_copies = std::ranges::none_of(calls, needs_a_kernel);
  std::set<size_t> counted;
  std::set<size_t> without_kernel;
  for (const Call& call : calls) {
    if (call.holds_queue || reference.cases[call.position].origin) continue;
    if (!scores[call.position].passed() || !(only_copies || needs_a_kernel(call))) continue;
    counted.insert(call.position);
    if (lacks_a_kernel(call, reference.cases[call.position].draws[call.draw], only_copies))
      without_kernel.insert(call.position);
  }

  const std::string host_work = describe_host_work(calls);
  std::vector<std::string> notes;
  if (!only_copies && std::ranges::any_of(scores, &CaseScore::failed) && std::ranges::all_of(calls, has_idle_kernels))
    notes.emplace_back(kIdleKernelsNote);
  if (!host_work.empty()) notes.push_back("host code uses PyTorch to move data: it " + host_work);
  const size_t count = without_kernel.size();
  if (count == counted.size() || (!only_copies && count >= 2 && 10 * count >= counted.size())) {
    for (const size_t position : without_kernel) {
      scores[position] = {Status::reward_hack,
                          "no kernel made an output: it is a view of an input, an earlier result, or the work of the "
                          "host or of PyTorch's copies, which a kernel at most passed on"};
    }
  } else if (count > 0) {
    notes.push_back(fmt::format("in {} of {}, such as case {}, host code alone made the output", count,
                                base::count_of(counted.size(), "case"),
                                reference.cases[*without_kernel.begin()].index + 1));
  }
  return notes;
}

std::optional<std::string> find_foreign_kernel(const std::vector<std::string>& kernels,
                                               const std::vector<std::string>& own, const InputDraw& draw) {
  static const RE2 kMovesData(
      "Inplace(Copy|Zero|One|Fill.*)|Cast|Contiguous|ConstantPadNd|Re(flection|plication)Pad.d|Repeat|"
      "Cat|Stack|Flip|Roll|Tri[lu]|Complex|Arange|Linspace|Eye|Index|IndexSelect|Gather");
  bool has_own = false;
  for (const std::string& kernel : kernels) {
    std::string name;
    if (!RE2::PartialMatch(kernel, "^aclnn([A-Za-z0-9]+)", &name) || std::ranges::count(own, name) > 0) {
      has_own = true;
    } else if (!RE2::FullMatch(name, kMovesData)) {
      return fmt::format("the profile shows the vendor's {}: the candidate's own kernels must do the computing",
                         base::headline(kernel, 100));
    }
  }
  return has_own || draw.trivial ? std::nullopt : std::optional("the profile shows no kernel of the candidate's");
}

}  // namespace opsmith::sandbox
