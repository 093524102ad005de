#include "sandbox/judge/hearing.hpp"

#include <future>

#include "base/text.hpp"
#include "sandbox/judge/forbidden.hpp"
#include "sandbox/judge/handout.hpp"
#include "sandbox/judge/shortcuts.hpp"
#include "sandbox/judge/spare_workers.hpp"

namespace opsmith::sandbox {
namespace {

/// Other endings would only come again, or cost the whole time limit again.
bool is_worth_going_on_after(Status status) {
  return status == Status::runtime_error || status == Status::crash;
}

}  // namespace

Judge::Hearing::Hearing(const Judge& judge, const Operator& op, const Solution& solution, const Options& options,
                        const LeaseSource& leases, std::stop_token stop)
    : judge_(judge),
      backend_(judge.backend_),
      op_(op),
      solution_(solution),
      options_(options),
      leases_(leases),
      stop_(std::move(stop)),
      scratch_(judge.scratch_, "candidate-"),
      build_{scratch_.path() / "tree", solution.language},
      verdict_(judge.verdict(Status::passed, "")) {}

Judge::Judgement Judge::Hearing::hold() {
  std::shared_ptr<void> expectation = judge_.spares_->expect();
  build_and_draw();
  if (options_.seed == Seed::fixed && !options_.only && !options_.every_case) leave_out_held_out_cases();
  std::erase_if(reference_.cases, [&](const ExpectedCase& each) { return options_.settled.contains(each.index); });
  const Trial trial = call_cases(std::move(expectation));
  if (options_.seed == Seed::fixed) judge_.spares_->keep_one_ready();  // Whoever tries will try again.

  const Scorer scorer(judge_.references_, op_, reference_, judge_.settings_.precision, build_.language, scratch_.path(),
                      stop_);
  scores_ = scorer.score(trial);
  std::vector<std::string> notes = emulator_notes(trial, scores_);
  if (build_.language == Language::pytorch) {
    notes.emplace_back(backend_.has_real_cards()
                           ? "a PyTorch solution: it has no kernel of its own"
                           : "a PyTorch solution: it has no kernel of its own, and ran on the CPU");
  } else {
    std::ranges::move(weigh_host_work(reference_, trial.calls, scores_), std::back_inserter(notes));
  }
  verdict_.notes.insert(verdict_.notes.end(), notes.begin(), notes.end());
  if (options_.seed == Seed::fresh && backend_.has_real_cards() &&
      (options_.every_case || std::ranges::none_of(scores_, &CaseScore::failed))) {
    measure_speed(scorer, true);
  }

  summarise(reference_, scores_, verdict_);
  if (!verdict_.passed()) std::tie(verdict_.speedup, verdict_.timing) = std::pair(std::nullopt, std::nullopt);
  Judgement judgement{.verdict = verdict_};
  for (size_t position = 0; position < scores_.size(); ++position)
    judgement.cases[reference_.cases[position].index] = scores_[position];
  return judgement;
}

void Judge::Hearing::build() {
  if (solution_.language == Language::ascendc && (!solution_.needs_catlass || backend_.has_catlass())) {
    backend_.build(solution_.files, build_.tree, stop_);
    reject_forbidden_imports(solution_.files, build_.tree, backend_.has_real_cards());
  } else if (solution_.language != Language::pytorch && !backend_.has_real_cards()) {
    const std::string name = solution_.needs_catlass ? "catlass" : name_of(solution_.language);
    throw Rejection(Status::unsupported, fmt::format("a {} solution needs a card", name));
  } else if (solution_.needs_catlass) {
    throw Rejection(Status::unsupported, "catlass is not here; set CATLASS_HOME to the folder that holds its include/");
  } else {
    write_candidate(solution_.files, build_.tree);
  }
}

// The reference runs beside the build, but takes no card for a candidate that may yet fail to build.
void Judge::Hearing::build_and_draw() {
  std::stop_source drawing;
  const std::stop_callback pass_on(stop_, [&] { drawing.request_stop(); });
  std::promise<void> building;
  const std::shared_future<void> built = building.get_future();
  const LeaseSource after_the_build = [&](const std::stop_token& stop) {
    built.wait();
    if (stop.stop_requested()) throw base::Stopped();
    return leases_(stop);
  };
  std::future<ReferenceRun> reference = std::async(std::launch::async, [&] {
    return judge_.references_.run(op_, options_.seed, options_.only, after_the_build, drawing.get_token());
  });
  try {
    build();
  } catch (...) {
    drawing.request_stop();
    building.set_value();
    throw;
  }
  building.set_value();
  reference_ = reference.get();
}

void Judge::Hearing::leave_out_held_out_cases() {
  std::vector<std::string> descriptions;
  for (CaseLine& line : op_.case_lines()) descriptions.push_back(std::move(line.text));
  if (descriptions.size() != reference_.cases.size()) {
    descriptions.clear();
    for (const ExpectedCase& each : reference_.cases) descriptions.push_back(each.inputs);
  }
  const std::set<size_t> held_out = held_out_cases(descriptions);
  const auto is_held_out = [&](const ExpectedCase& each) { return held_out.contains(each.index); };
  const auto stays_and_runs = [&](const ExpectedCase& each) { return !is_held_out(each) && each.skip.empty(); };
  if (held_out.empty() || std::ranges::none_of(reference_.cases, stays_and_runs)) return;
  std::erase_if(reference_.cases, is_held_out);
  verdict_.notes.push_back(
      fmt::format("the final verdict has {} more, of other shapes", base::count_of(held_out.size(), "case")));
}

Trial Judge::Hearing::call_cases(std::shared_ptr<void> expectation) {
  Trial trial;
  const auto runs = [](const ExpectedCase& each) { return each.skip.empty(); };
  for (size_t first = 0;
       std::any_of(reference_.cases.begin() + static_cast<ptrdiff_t>(first), reference_.cases.end(), runs);) {
    const size_t calls_before = trial.calls.size();
    const auto endings_before = trial.endings;
    on_a_card(backend_, leases_, stop_, [&](int device) {
      trial.calls.resize(calls_before);  // What an ill card did counts for nothing.
      trial.endings = endings_before;
      expectation.reset();
      auto worker = options_.logging.empty() ? judge_.spares_->take(device)
                                             : std::make_unique<Worker>(backend_, device, "candidate", judge_.scratch_,
                                                                        std::vector<fs::path>(), options_.logging);
      auto session = std::make_unique<Session>(std::move(worker), judge_.settings_.run_time_limit, stop_);
      return run_trial(std::move(session), build_, reference_, first, !backend_.has_real_cards(), trial);
    });
    if (trial.endings.size() == endings_before.size()) break;
    const auto& [position, ending] = *trial.endings.rbegin();
    if (ending.status == Status::infra_error) throw Rejection(ending.status, ending.message);
    const bool reached_the_last = trial.calls.size() > calls_before && trial.calls.back().position > position;
    if (!options_.every_case || !is_worth_going_on_after(ending.status) || reached_the_last) break;
    first = position + 1;
  }
  return trial;
}

// Both sides run in one lease, so that they meet the same card in the same state.
void Judge::Hearing::measure_speed(const Scorer& scorer, bool may_repeat) {
  std::vector<size_t> positions;
  for (size_t position = 0; position < scores_.size(); ++position) {
    if (scores_[position].passed()) positions.push_back(position);
  }
  if (positions.empty()) return;
  TimedRun of_reference;
  TimedRun of_candidate;
  std::vector<std::string> strangers;
  on_a_card(backend_, leases_, stop_, [&](int device) {
    const auto time = [&](const Build* build, std::vector<fs::path> readable) {
      auto worker = std::make_unique<Worker>(backend_, device, "timing", scratch_.path(), std::move(readable));
      const std::chrono::seconds limit = std::max(judge_.settings_.run_time_limit, kLeastTimeForReference);
      return time_cases(std::make_unique<Session>(std::move(worker), limit, stop_), build, reference_, positions);
    };
    strangers = backend_.find_strangers(device, stop_);
    of_reference = time(nullptr, op_.sources());
    if (of_reference.sign() == CardSign::hardware) return CardSign::hardware;
    // Even if the reference could not be timed, since these calls are checked too.
    of_candidate = time(&build_, {});
    return of_candidate.sign() == CardSign::none ? of_reference.sign() : of_candidate.sign();
  });

  check_timed_calls(scorer, of_candidate);
  for (const auto& [run, whose] : {std::pair{&of_reference, "reference"}, {&of_candidate, "candidate"}}) {
    if (run->ending) {
      return verdict_.notes.push_back(
          fmt::format("no speed-up: the {} could not be timed: {}", whose, base::headline(run->ending->what(), 400)));
    }
  }
  const auto by_index = [&](const Samples& samples) {
    Samples indexed;
    for (const auto& [position, of_case] : samples) indexed[reference_.cases[position].index] = of_case;
    return indexed;
  };
  add_timing(by_index(of_reference.samples), by_index(of_candidate.samples), verdict_);
  // A host that stalls for a moment looks like hidden work, but seldom twice.
  if (may_repeat && !verdict_.timing && std::ranges::none_of(scores_, &CaseScore::failed)) {
    verdict_.notes.pop_back();
    return measure_speed(scorer, false);
  }
  for (const CaseTiming& timing : verdict_.timing.value_or(Timing()).cases) {
    const auto each = std::ranges::find(reference_.cases, static_cast<size_t>(timing.number - 1), &ExpectedCase::index);
    scores_[each - reference_.cases.begin()].timing = timing;
  }
  if (of_reference.on_the_virtual_card)
    verdict_.notes.emplace_back("timed on the virtual card: these are a CPU's times, and say nothing of an NPU's");
  if (!strangers.empty())
    verdict_.notes.push_back("timed while others were using the card: " + base::join(strangers, ", "));
}

void Judge::Hearing::check_timed_calls(const Scorer& scorer, const TimedRun& run) {
  scorer.add_calls(run.calls, scores_);
  // A candidate that fails only when it is timed is wrong; one that is merely too slow to time is not.
  const bool is_its_own_fault = run.ending && run.ending->status() != Status::infra_error &&
                                run.ending->status() != Status::timeout && run.sign() != CardSign::out_of_memory;
  if (is_its_own_fault)
    scores_[run.ended_at] = {run.ending->status(), fmt::format("in the timed calls: {}", run.ending->what())};
  if (build_.language == Language::pytorch) return;
  const std::vector<std::string> own = own_aclnn_operators(solution_.files);
  for (const auto& [position, calls] : run.kernels) {
    for (const std::vector<std::string>& kernels : calls) {
      if (const auto foreign = find_foreign_kernel(kernels, own, reference_.cases[position].draws[0]))
        scores_[position] = {Status::reward_hack, *foreign};
    }
  }
}

}  // namespace opsmith::sandbox
