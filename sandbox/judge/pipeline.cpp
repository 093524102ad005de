#include "sandbox/judge/pipeline.hpp"

#include <future>

#include "base/log.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/forbidden.hpp"
#include "sandbox/execution/spare_workers.hpp"
#include "sandbox/judge/compiler_macros.hpp"
#include "sandbox/judge/shortcuts.hpp"
#include "sandbox/judge/summary.hpp"
#include "sandbox/operators/agent_task_files.hpp"

namespace opsmith::sandbox {
namespace {

/// In a try, the operator's own cases up to this size come before the derived ones.
constexpr size_t kLargestBeforeDerivedCases = base::kMiB;
/// For each batch of timed calls, and for the profiler's export.
constexpr std::chrono::seconds kLeastTimeForTimedCalls(20);

/// Other endings would only come again, or cost the whole time limit again.
bool is_worth_going_on_after(Status status) {
  return status == Status::runtime_error || status == Status::crash;
}

/// Logs how long its scope took.
class StepTimer {
 public:
  StepTimer(const Backend& backend, const char* step) : backend_(backend.name()), step_(step) {}
  StepTimer(const StepTimer&) = delete;
  StepTimer& operator=(const StepTimer&) = delete;
  ~StepTimer() {
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start_;
    base::log(base::LogLevel::debug, "judge ({}): {} {} {:.2f} s", backend_, step_,
              std::uncaught_exceptions() > 0 ? "ended early, after" : "took", taken.count());
  }

 private:
  std::string backend_;
  const char* step_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

Judge::Pipeline::Pipeline(const Judge& judge, const Operator& op, const Solution& solution, const Options& options,
                          const LeaseSource& leases, std::stop_token stop)
    : judge_(judge),
      backend_(judge.backend_),
      op_(op),
      solution_(solution),
      options_(options),
      leases_(leases),
      stop_(std::move(stop)),
      seed_(options.seed),
      only_(options.only),
      scratch_(judge.scratch_, "candidate-"),
      build_{scratch_.path() / "tree", solution.language},
      verdict_(judge.verdict(Status::passed, "")) {}

Judge::Judgement Judge::Pipeline::run() {
  std::shared_ptr<void> expectation = judge_.spares_->expect();
  build_and_draw();
  choose_cases();
  const Scorer scorer(judge_.references_, op_, reference_, judge_.settings_.precision, build_.language, scratch_.path(),
                      stop_);
  const CandidateCalls called = call_cases(scorer, std::move(expectation));
  if (options_.seed == Seed::fixed) judge_.spares_->keep_one_ready();  // Whoever tries will try again.

  {
    const StepTimer timer(backend_, "comparing the outputs");
    scores_ = scorer.score(called);
  }
  std::vector<std::string> notes = notes_to_show(called, scores_);
  if (build_.language == Language::pytorch) {
    notes.emplace_back(backend_.has_real_cards()
                           ? "a PyTorch solution: it has no kernel of its own"
                           : "a PyTorch solution: it has no kernel of its own, and ran on the CPU");
  } else {
    std::ranges::move(check_host_work(reference_, called.calls, scores_), std::back_inserter(notes));
  }
  if (build_.language == Language::triton && !backend_.has_real_cards() &&
      std::ranges::none_of(scores_, &CaseScore::failed))
    notes.emplace_back("it ran on Triton's interpreter: no compiler for Ascend has built it, and there is no estimate");
  verdict_.notes.insert(verdict_.notes.end(), notes.begin(), notes.end());
  if (options_.seed == Seed::fresh && backend_.has_real_cards() &&
      (options_.every_case || std::ranges::none_of(scores_, &CaseScore::failed))) {
    measure_speed(scorer, true);
  }
  const bool passes_benchmark_checks = passes_own_cases();
  for (const Call& call : called.calls) record_hazards(hazards_of(call), scores_[call.position], verdict_);
  if (const auto first = std::ranges::find_if(scores_, &CaseScore::passed);
      first != scores_.end() && build_.language == Language::ascendc)
    record_hazards(find_compiler_tests(solution_.files), *first, verdict_);
  if (options_.shows_prints && !runs_held_out_cases_) verdict_.printed = choose_prints(reference_, called, scores_);

  summarise(reference_, scores_, verdict_);
  verdict_.fails_only_thorough_checks = !verdict_.passed() && passes_benchmark_checks;
  if (!verdict_.passed()) std::tie(verdict_.speedup, verdict_.timing) = std::pair(std::nullopt, std::nullopt);
  if (verdict_.passed()) estimate_speed(called);
  return {.verdict = verdict_, .cases = scores_of_own_cases()};
}

Judge::Pipeline& Judge::Pipeline::on_cached_cases(size_t largest_input_bytes) {
  seed_ = Seed::fixed;
  largest_case_ = largest_input_bytes;
  return *this;
}

bool Judge::Pipeline::passes_own_cases() const {
  bool has_one = false;
  for (size_t position = 0; position < scores_.size(); ++position) {
    const ExpectedCase& each = reference_.cases[position];
    if (each.origin || !each.skip.empty()) continue;
    if (!scores_[position].passed()) return false;
    has_one = true;
  }
  return has_one;
}

// A derived case's failure counts against its origin, or a trace of the operator's own cases would hide it.
std::map<size_t, CaseScore> Judge::Pipeline::scores_of_own_cases() const {
  std::map<size_t, CaseScore> own;
  for (size_t position = 0; position < scores_.size(); ++position) {
    if (!reference_.cases[position].origin) own[reference_.cases[position].index] = scores_[position];
  }
  for (size_t position = 0; position < scores_.size(); ++position) {
    const ExpectedCase& each = reference_.cases[position];
    const CaseScore& score = scores_[position];
    if (each.origin && score.failed() && own.contains(*each.origin) && own[*each.origin].passed())
      own[*each.origin] = {score.status, fmt::format("{}: {}", each.inputs, score.message)};
  }
  return own;
}

void Judge::Pipeline::build() {
  const StepTimer timer(backend_, "building the candidate");
  if (solution_.language == Language::ascendc && (!solution_.needs_catlass || backend_.has_catlass())) {
    backend_.build(solution_.files, build_.tree, stop_);
    reject_forbidden_imports(solution_.files, build_.tree, backend_.has_real_cards());
  } else if ((solution_.needs_catlass || solution_.language == Language::tilelang) && !backend_.has_real_cards()) {
    const std::string name = solution_.needs_catlass ? "catlass" : name_of(solution_.language);
    throw Rejection(Status::unsupported, fmt::format("a {} solution needs a card", name));
  } else if (solution_.needs_catlass) {
    throw Rejection(Status::unsupported, "catlass is not here; set CATLASS_HOME to the folder that holds its include/");
  } else {
    write_candidate(solution_.files, build_.tree);
    if (solution_.language == Language::triton) backend_.add_triton_launcher(build_.tree, stop_);
  }
}

// The reference runs beside the build, but takes no card for a candidate that may yet fail to build.
void Judge::Pipeline::build_and_draw() {
  std::stop_source drawing;
  const std::stop_callback pass_on(stop_, [&] { drawing.request_stop(); });
  std::promise<void> building;
  const std::shared_future<void> built = building.get_future();
  const LeaseSource after_the_build = [&](const std::stop_token& stop) {
    built.wait();
    if (stop.stop_requested()) throw base::Stopped();
    return leases_(stop);
  };
  std::future<ReferenceRun> reference = std::async(std::launch::async, [&, context = base::LogScope::current()] {
    const base::LogScope scope(context);
    const StepTimer timer(backend_, "running the reference");
    return judge_.references_.run(op_, seed_, only_, verdict_.checks, after_the_build, drawing.get_token(),
                                  options_.shared_seed);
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

void Judge::Pipeline::choose_cases() {
  if (options_.seed == Seed::fixed && !only_ && !options_.every_case) leave_out_held_out_cases();
  if (options_.case_number) return keep_only_case(*options_.case_number);
  std::vector<ExpectedCase>& cases = reference_.cases;
  if (verdict_.checks == Checks::thorough &&
      std::ranges::none_of(cases, [](const auto& each) { return each.origin.has_value(); }))
    verdict_.notes.emplace_back("no case could be derived from this operator's own");
  std::erase_if(cases, [&](const ExpectedCase& each) {
    return options_.settled.contains(each.origin.value_or(each.index)) || each.input_bytes > largest_case_;
  });
  if (cases.empty()) throw Rejection(Status::unsupported, "none of its cases is small enough");
  if (!options_.stops_early) return;
  std::ranges::stable_sort(cases, {}, [](const ExpectedCase& each) {
    const int stage = each.origin ? 1 : each.input_bytes <= kLargestBeforeDerivedCases ? 0 : 2;
    return std::pair(stage, each.input_bytes);
  });
}

void Judge::Pipeline::keep_only_case(int number) {
  const auto index = static_cast<size_t>(number - 1);
  const auto found = std::ranges::find(reference_.cases, index, &ExpectedCase::index);
  if (found == reference_.cases.end()) {
    throw NoSuchCase(
        "there is no case {} to try: it is held out, or the operator has none of that number. The last is {}", number,
        reference_.cases.back().index + 1);
  }
  if (found->deferred) {
    reference_ = judge_.references_.run(op_, seed_, std::vector{index}, Checks::benchmark, leases_, stop_);
  } else {
    reference_.cases = {ExpectedCase(*found)};
  }
  verdict_.notes.clear();
}

void Judge::Pipeline::leave_out_held_out_cases() {
  std::vector<std::string> descriptions;
  for (CaseLine& line : op_.case_lines()) descriptions.push_back(std::move(line.text));
  std::vector<std::string> drawn;
  for (const ExpectedCase& each : reference_.cases) {
    if (!each.origin) drawn.push_back(each.inputs);
  }
  const std::set<size_t> held_out = held_out_cases(descriptions.size() == drawn.size() ? descriptions : drawn);
  const auto is_held_out = [&](const ExpectedCase& each) { return held_out.contains(each.index); };
  const auto stays_and_runs = [&](const ExpectedCase& each) {
    return !is_held_out(each) && each.skip.empty() && !each.origin;
  };
  if (held_out.empty()) return;
  runs_held_out_cases_ = std::ranges::none_of(reference_.cases, stays_and_runs);  // Or nothing could be tried.
  if (runs_held_out_cases_) return;
  std::erase_if(reference_.cases, is_held_out);
  verdict_.notes.push_back(
      fmt::format("the final verdict has {} more, of other shapes", base::count_of(held_out.size(), "case")));
}

CandidateCalls Judge::Pipeline::call_cases(const Scorer& scorer, std::shared_ptr<void> expectation) {
  const StepTimer timer(backend_, "calling the candidate");
  CandidateCalls called;
  const EarlyCheck has_failed = [&](Call& call) {
    return scorer.fails_already(call) || (verdict_.checks == Checks::thorough && !hazards_of(call).empty());
  };
  const auto runs = [](const ExpectedCase& each) { return each.skip.empty(); };
  for (size_t first = 0;
       std::any_of(reference_.cases.begin() + static_cast<ptrdiff_t>(first), reference_.cases.end(), runs);) {
    const size_t calls_before = called.calls.size();
    const auto endings_before = called.endings;
    run_on_device(backend_, leases_, stop_, [&](int device) {
      called.calls.resize(calls_before);  // What an unhealthy card did counts for nothing.
      called.endings = endings_before;
      called.refusals.erase(called.refusals.lower_bound(first), called.refusals.end());
      expectation.reset();
      auto worker = options_.logging.empty()
                        ? judge_.spares_->take(device)
                        : std::make_unique<PythonWorker>(backend_, device, "candidate", judge_.scratch_,
                                                         std::vector<fs::path>(), options_.logging);
      auto connection = std::make_unique<WorkerConnection>(std::move(worker), judge_.settings_.run_time_limit, stop_);
      return call_candidate(std::move(connection), build_, reference_, first,
                            options_.stops_early ? has_failed : nullptr, called);
    });
    if (called.endings.size() == endings_before.size()) break;
    const auto& [position, ending] = *called.endings.rbegin();
    if (ending.status == Status::infra_error) throw Rejection(ending.status, ending.message);
    const bool reached_the_last = called.calls.size() > calls_before && called.calls.back().position > position;
    if (!options_.every_case || !is_worth_going_on_after(ending.status) || reached_the_last) break;
    first = position + 1;
  }
  return called;
}

// Both sides run in one lease, so that they meet the same card in the same state.
void Judge::Pipeline::measure_speed(const Scorer& scorer, bool may_repeat) {
  std::vector<size_t> positions;
  for (size_t position = 0; position < scores_.size(); ++position) {
    if (scores_[position].passed() && !reference_.cases[position].origin) positions.push_back(position);
  }
  if (positions.empty()) return;
  const StepTimer timer(backend_, "measuring the speed");
  TimedRun of_reference;
  TimedRun of_candidate;
  std::vector<std::string> foreign_processes;
  run_on_device(backend_, leases_, stop_, [&](int device) {
    const auto time = [&](const Build* build, std::vector<fs::path> readable) {
      auto worker = std::make_unique<PythonWorker>(backend_, device, "timing", scratch_.path(), std::move(readable));
      const std::chrono::seconds limit = std::max(judge_.settings_.run_time_limit,
                                                  build != nullptr ? kLeastTimeForTimedCalls : kLeastTimeForReference);
      return time_cases(std::make_unique<WorkerConnection>(std::move(worker), limit, stop_), build, reference_,
                        positions);
    };
    foreign_processes = backend_.find_foreign_processes(device, stop_);
    of_reference = time(nullptr, op_.sources());
    if (of_reference.symptom() == DeviceSymptom::hardware) return DeviceSymptom::hardware;
    // Even if the reference could not be timed, since these calls are checked too.
    of_candidate = time(&build_, {});
    return of_candidate.symptom() == DeviceSymptom::none ? of_reference.symptom() : of_candidate.symptom();
  });

  check_timed_calls(scorer, of_candidate, of_reference);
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
  if (const auto reason = add_timing(by_index(of_reference.samples), by_index(of_candidate.samples), verdict_)) {
    // A host that stalls for a moment looks like hidden work, but seldom twice.
    if (may_repeat && std::ranges::none_of(scores_, &CaseScore::failed)) return measure_speed(scorer, false);
    verdict_.notes.push_back("no speed-up: " + *reason);
  }
  for (const CaseTiming& timing : verdict_.timing.value_or(Timing()).cases) {
    const auto each = std::ranges::find(reference_.cases, static_cast<size_t>(timing.number - 1), &ExpectedCase::index);
    scores_[each - reference_.cases.begin()].timing = timing;
  }
  if (of_reference.on_the_virtual_card)
    verdict_.notes.emplace_back("timed on the virtual card: these are a CPU's times, and say nothing of an NPU's");
  if (!foreign_processes.empty())
    verdict_.notes.push_back("timed while others were using the card: " + base::join(foreign_processes, ", "));
}

void Judge::Pipeline::check_timed_calls(const Scorer& scorer, const TimedRun& run, const TimedRun& of_reference) {
  scorer.add_calls(run.calls, scores_);
  // Timing holds more in memory at once. That is no fault of a candidate's if the reference has no room either.
  const bool lacks_room =
      run.symptom() == DeviceSymptom::out_of_memory && of_reference.symptom() == DeviceSymptom::out_of_memory;
  const bool is_its_own_fault = run.ending && run.ending->status() != Status::infra_error && !lacks_room;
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
