#include "sandbox/judge/candidate_calls.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kFurtherCalls = 16;
constexpr size_t kLargestForFurtherCalls = 4 * base::kMiB;
/// After a failure, a few more small cases cost little, and show whether it depends on the shape or the dtype.
constexpr size_t kMostEarlyFailures = 3;
constexpr size_t kLargestAfterAFailure = 256 * base::kKiB;
/// NaN in every float type, but -1 as an integer, which an output may hold. So the other draw has another.
constexpr std::array kPoisons{0xFF, 0x7F};
constexpr const char* kHeldQueueLabel =
    "a launch overtakes torch_npu's task queue, where PyTorch's copies, casts and fills wait. Take the stream with "
    "stream(true) after the last PyTorch call, straight before the launch; or launch inside OpCommand::RunOpApi, and "
    "capture by value. With that queue held back";

std::optional<size_t> smallest_repeatable_case(const ReferenceRun& reference, size_t first) {
  std::optional<size_t> smallest;
  const auto rank = [&](size_t position) {
    const ExpectedCase& each = reference.cases[position];
    return std::tuple(!each.weakness.empty(), each.draws[0].trivial, each.input_bytes);
  };
  for (size_t position = first; position < reference.cases.size(); ++position) {
    const ExpectedCase& each = reference.cases[position];
    if (!each.skip.empty() || each.draws.size() < 2 || each.input_bytes > kLargestForFurtherCalls) continue;
    if (!smallest || rank(position) < rank(*smallest)) smallest = position;
  }
  return smallest;
}

std::vector<Call> plan_calls(const ReferenceRun& reference, size_t first) {
  std::vector<Call> calls;
  for (size_t position = first; position < reference.cases.size(); ++position) {
    const ExpectedCase& each = reference.cases[position];
    for (size_t draw = 0; each.skip.empty() && draw < each.draws.size(); ++draw) {
      calls.push_back({position, draw, draw == 0 ? "" : "on a second call, with new values at the same addresses"});
    }
  }
  if (const auto smallest = smallest_repeatable_case(reference, first)) {
    // Before the derived cases, so that a fault there leaves the benchmark's checks whole.
    auto at = std::ranges::find_if(calls,
                                   [&](const Call& call) { return reference.cases[call.position].origin.has_value(); });
    for (size_t i = 0; i < kFurtherCalls; ++i, ++at) {
      const std::string label = fmt::format("when called again, as call {} of the run", at - calls.begin() + 1);
      at = calls.insert(at, {*smallest, i % 2, label});
    }
  }
  return calls;
}

/// The guard waits for each of PyTorch's copies, which hides a launch that overtakes one. So the cases that have such
/// copies are called once more: the small ones, or else the smallest. Any host may queue launches of its own, too.
std::vector<Call> plan_held_calls(const ReferenceRun& reference, size_t first, const CandidateCalls& called) {
  const auto bytes = [&](size_t position) { return reference.cases[position].input_bytes; };
  std::set<size_t> positions;
  for (const Call& call : called.calls) {
    if (call.position >= first && base::member(call.record, "queues_work") == true) positions.insert(call.position);
  }
  if (!positions.empty()) {
    const size_t smallest = std::ranges::min(positions, {}, bytes);
    std::erase_if(positions, [&](size_t each) { return each != smallest && bytes(each) > kLargestForFurtherCalls; });
  } else if (const auto smallest = smallest_repeatable_case(reference, first)) {
    positions.insert(*smallest);
  }
  std::vector<Call> calls;
  calls.reserve(positions.size());
  for (const size_t position : positions) calls.push_back({position, 0, kHeldQueueLabel, {}, {}, true});
  return calls;
}

/// A worker that has ended leaves what its last call printed in a file.
std::string last_prints(const WorkerConnection& connection) try {
  const SavedBytes saved(connection.results(), "printed.txt");
  return base::clip({reinterpret_cast<const char*>(saved.bytes().data()), saved.bytes().size()}, 4 * base::kKiB);
} catch (const base::Error&) {
  return "";
}

}  // namespace

DeviceSymptom call_candidate(std::unique_ptr<WorkerConnection> new_connection, const Build& build,
                             const ReferenceRun& reference, size_t first, const EarlyCheck& has_failed,
                             CandidateCalls& called) {
  WorkerConnection& connection = *called.connections.emplace_back(std::move(new_connection));
  std::vector<Call> calls = plan_calls(reference, first);
  size_t next = 0;
  std::set<size_t> failed;
  const auto make_calls = [&] {
    for (; next < calls.size(); ++next) {
      Call call = calls[next];
      const ExpectedCase& each = reference.cases[call.position];
      const bool is_cheap = each.input_bytes <= kLargestAfterAFailure && !each.origin && call.label.empty();
      if (!failed.empty() && (!is_cheap || failed.size() >= kMostEarlyFailures)) continue;
      const InputDraw& draw = each.draws[call.draw];
      const std::string name = std::to_string(called.calls.size());
      connection.expect_outputs(draw);
      call.record = connection.ask({{"do", "call"},
                                    {"name", name},
                                    {"hold_queue", call.holds_queue},
                                    {"same_addresses", next > 0 && calls[next - 1].position == call.position},
                                    {"estimates", call.label.empty() && !each.origin},
                                    {"may_refuse", each.may_be_refused},
                                    {"poison", kPoisons.at(call.draw)},
                                    {"choice", choice_of_outputs(draw)}},
                                   reference.inputs_of(draw));
      if (const std::string text = base::text_member(call.record, "printed"); !text.empty())
        called.printed.emplace(call.position, base::clip(text, 4 * base::kKiB));
      if (each.may_be_refused && call.record.contains("refused")) {
        called.refusals[call.position] = base::text_member(call.record, "refused");
        continue;
      }
      call.outputs = {connection.results(), name, parse_outputs(call.record)};
      if (has_failed && has_failed(call)) failed.insert(call.position);
      called.calls.push_back(std::move(call));
    }
  };
  try {
    connection.load(build, reference);
    make_calls();
    if (build.language == Language::ascendc)
      std::ranges::move(plan_held_calls(reference, first, called), std::back_inserter(calls));
    connection.restart_clock();  // Or a slow kernel that has no race could be told that it has one.
    make_calls();
  } catch (const WorkerEnded& ended) {
    const Call& call = calls.at(next);
    called.endings[call.position] = {ended.status(), (call.label.empty() ? "" : call.label + ": ") + ended.what()};
    if (std::string text = last_prints(connection); !text.empty()) called.printed[call.position] = std::move(text);
    return ended.symptom;
  }
  connection.end();
  return DeviceSymptom::none;
}

}  // namespace opsmith::sandbox
