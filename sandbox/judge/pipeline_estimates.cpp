// The pipeline's steps that ask the emulator's cost model.
#include <algorithm>

#include "base/text.hpp"
#include "sandbox/execution/spare_workers.hpp"
#include "sandbox/judge/pipeline.hpp"
#include "sandbox/speed/estimate_summary.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kDamagedAccount = "the cost model's account came back damaged";

}  // namespace

void Judge::Pipeline::estimate_speed(const CandidateCalls& called) {
  if (backend_.has_real_cards() || build_.language != Language::ascendc) return;
  for (const Call& call : called.calls) {
    const ExpectedCase& each = reference_.cases[call.position];
    if (!call.label.empty() || each.origin) continue;
    auto times = parse_case_times(static_cast<int>(each.index + 1), false, base::text_member(call.record, "estimate"));
    // One that covered fewer cases could look faster than it is.
    if (!times) return verdict_.notes.push_back(fmt::format("there is no estimate: {}", kDamagedAccount));
    estimated_.push_back(std::move(*times));
  }
  if (!estimated_.empty()) verdict_.estimate = summarise_times(estimated_);
}

Judge::Judgement Judge::Pipeline::run_with_large_cases() {
  const ReferenceRun listed = judge_.references_.find_large_cases(op_, stop_);
  std::vector<const ExpectedCase*> large;
  std::vector<size_t> computed;
  for (const ExpectedCase& each : listed.cases) {
    if (only_ && std::ranges::count(*only_, each.index) == 0) continue;
    each.skip.empty() ? computed.push_back(each.index) : large.push_back(&each);
  }
  if (!listed.cases.empty() && large.empty() && computed.empty())
    throw NoSuchCase("the operator has no such case; its last is {}", listed.cases.size());

  Judgement judgement;
  if (computed.empty() && !large.empty()) {
    build();
    verdict_ = judge_.verdict(Status::unsupported, "no case could be checked: " + large[0]->skip);
  } else {
    if (!large.empty()) only_ = computed;
    judgement = run();
    if (!verdict_.estimate) return judgement;
  }
  for (const ExpectedCase* each : large) {
    ++verdict_.cases.total;
    ++verdict_.cases.skipped;
    verdict_.skips.push_back({static_cast<int>(each->index + 1), each->inputs, each->skip});
  }
  if (!large.empty() && build_.language == Language::ascendc) {
    judgement.trace = call_unchecked(listed, large);
    verdict_.estimate = summarise_times(estimated_);
  } else if (options_.traces) {
    std::vector<const ExpectedCase*> passed;
    for (const ExpectedCase& each : reference_.cases) {
      if (each.skip.empty() && !each.origin) passed.push_back(&each);
    }
    if (!passed.empty())
      judgement.trace = call_unchecked(reference_, {std::ranges::max(passed, {}, &ExpectedCase::input_bytes)});
  }
  judgement.verdict = verdict_;
  return judgement;
}

// Estimates those of the cases that were skipped. Gives the largest one's trace, if that was asked for.
std::string Judge::Pipeline::call_unchecked(const ReferenceRun& reference,
                                            const std::vector<const ExpectedCase*>& cases) {
  const auto lease = leases_(stop_);
  WorkerConnection connection(judge_.spares_->take(lease->device()), judge_.settings_.run_time_limit, stop_);
  const ExpectedCase* const traced =
      options_.traces ? std::ranges::max(cases, {}, &ExpectedCase::input_bytes) : nullptr;
  connection.load(build_, reference);
  for (const ExpectedCase* each : cases) {
    const int number = static_cast<int>(each->index + 1);
    const bool is_large = !each->skip.empty();
    try {
      const Json answer = connection.ask(
          {{"do", "estimate"}, {"samples_blocks", is_large}, {"traces", each == traced}},
          is_large ? reference.inputs / fmt::format("{}.pt", each->index) : reference.inputs_of(each->draws.at(0)));
      if (!is_large) continue;
      auto times = parse_case_times(number, true, base::text_member(answer, "estimate"));
      if (!times) throw Rejection(Status::infra_error, kDamagedAccount);
      estimated_.push_back(std::move(*times));
    } catch (const Rejection& ended) {
      throw Rejection(ended.status(),
                      fmt::format("case {} ({}){}: {}", number, each->inputs,
                                  is_large ? ", run on a few blocks with made-up values" : "", ended.what()));
    }
  }
  connection.end();
  if (traced == nullptr) return "";
  const SavedBytes saved(connection.results(), "trace.json");
  return {reinterpret_cast<const char*>(saved.bytes().data()), saved.bytes().size()};
}

}  // namespace opsmith::sandbox
