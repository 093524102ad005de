#include "daemon/attempt/failure_diagnoser.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/build_steps.hpp"
#include "sandbox/candidates/compile_errors.hpp"
#include "sandbox/candidates/rtc_build.hpp"
#include "skills/diagnosis/first_error.hpp"

namespace opsmith::daemon {
namespace {

constexpr int kTimesUntilStuck = 3;
constexpr size_t kCasesOffered = 3;

std::string failure_key(const skills::Findings& findings) {
  return findings.phase + ' ' + skills::signature_of(findings.error);
}

/// The start of a text, up to the end of a line where it can.
std::string first_bytes(const std::string& text, size_t limit) {
  if (text.size() <= limit) return text;
  const size_t end = text.rfind('\n', limit - 1);
  return end != std::string::npos && end > limit / 2
             ? text.substr(0, end + 1)
             : base::headline(base::replace_all(text, "\n", " "), limit - 1) + '\n';
}

/// The verdict's own words. Of a compiler's log, as much of each independent error as fits.
std::string what_happened(sandbox::Verdict verdict) {
  const bool is_a_log = verdict.status == sandbox::Status::compile_error;
  verdict.message = base::trim(is_a_log ? first_bytes(sandbox::independent_errors(verdict.message, 1700), 1800)
                                        : first_bytes(verdict.message, 1300));
  verdict.printed.clear();
  verdict.failures.resize(std::min(verdict.failures.size(), FailureDiagnoser::kFailuresShown));
  for (sandbox::CaseFinding& failure : verdict.failures) {
    failure.inputs = base::headline(failure.inputs, 120);
    failure.message = base::headline(failure.message, 140);
  }
  return first_bytes(sandbox::feedback(verdict), 2200);
}

/// What the candidate printed is its own talk, and no evidence.
std::string log_of(sandbox::Verdict verdict) {
  verdict.printed.clear();
  return sandbox::feedback(verdict);
}

/// Runs the failing case once more, with more logging. That comes mixed with the candidate's prints, so it is not done
/// for a held-out case.
std::string log_of_rerun(const sandbox::Judge::Judgement& judgement, const skills::Rules::Variables& variables,
                         const FailureDiagnoser::Rerun& rerun) try {
  sandbox::Judge::Options options{.seed = sandbox::Seed::fixed, .logging = variables, .shows_prints = true};
  if (!judgement.verdict.failures.empty()) options.case_number = judgement.verdict.failures[0].number;
  sandbox::Solution solution{.files = judgement.candidate};
  solution.files.erase(sandbox::kRtcLauncher);
  const sandbox::Verdict again = rerun(std::move(solution), options);
  if (again.passed() || again.undecided()) return "";
  std::string log = again.message;
  for (const sandbox::CaseFinding& printed : again.printed) log += '\n' + printed.message;
  return log;
} catch (const sandbox::NoSuchCase&) {
  return "";
}

}  // namespace

skills::KnowledgePaths find_knowledge() {
  return {sandbox::Installation::locate().knowledge(), base::opsmith_home()};
}

FailureDiagnoser::FailureDiagnoser(skills::KnowledgePaths knowledge, const sandbox::Operator& op,
                                   std::set<std::string> skills)
    : knowledge_(std::move(knowledge)),
      diagnosis_store_(knowledge_),
      op_(op),
      skills_(std::move(skills)),
      source_(fmt::format("an attempt at {} ({})", op.name, base::random_hex(3))) {}

void FailureDiagnoser::add_diagnosis(sandbox::Judge::Judgement& judgement, Trigger trigger, const Rerun& rerun) {
  const sandbox::Status status = judgement.verdict.status;
  if (status == sandbox::Status::infra_error || status == sandbox::Status::invalid_reference) return;
  const std::scoped_lock lock(mutex_);
  try {
    if (trigger == Trigger::one_case) return advise_from(knowledge_.rules(), knowledge_.library(), judgement.verdict);
    identify_operator();
    follow(judgement, trigger, rerun);
  } catch (const base::Stopped&) {
    throw;
  } catch (const std::exception& failure) {
    judgement.verdict.notes.push_back(fmt::format("diagnosis is out of order: {}", failure.what()));
  }
}

void FailureDiagnoser::identify_operator() {
  origin_ = {op_.bare_name(), base::digest({base::read_file(op_.file)})};
}

void FailureDiagnoser::advise_from(const skills::Rules& rules, const skills::Library& library,
                                   sandbox::Verdict& verdict) {
  if (verdict.passed()) return;
  identify_operator();
  Failure failure;
  verdict.diagnosis = advise(verdict, failure, skills::diagnose(log_of(verdict), rules, library), rules);
}

void FailureDiagnoser::follow(sandbox::Judge::Judgement& judgement, Trigger trigger, const Rerun& rerun) {
  sandbox::Verdict& verdict = judgement.verdict;
  const std::string digest = sandbox::digest_of(judgement.candidate);
  const bool was_just_tried = std::exchange(last_tried_, trigger == Trigger::agent_try ? digest : "") == digest;
  if (verdict.passed()) {
    // Going back to what passed before cures nothing.
    if (passed_.insert(digest).second) settle_earlier(judgement, {});
    if (trigger == Trigger::agent_try) return;
    for (const auto& [key, failure] : std::exchange(failures_, {})) {
      if (failure.is_open) continue;
      diagnosis_store_.learn(failure.summary, failure.mended.empty()
                                                  ? ""
                                                  : skills::fixing_diff(failure.sources, failure.mended,
                                                                        judgement.candidate, failure.findings.error));
    }
    return;
  }

  const skills::Rules rules = knowledge_.rules();
  const skills::Library library = knowledge_.library();
  const std::string log = log_of(verdict);
  skills::Diagnosis diagnosis = skills::diagnose(log, rules, library);
  const skills::Findings first = diagnosis.findings;
  Failure& failure = failures_[failure_key(first)];
  if (failure.times == 0 && !first.turn_on.empty() && verdict.status == sandbox::Status::runtime_error)
    failure.from_rerun = log_of_rerun(judgement, first.turn_on, rerun);
  if (!failure.from_rerun.empty()) diagnosis = skills::diagnose(log + '\n' + failure.from_rerun, rules, library);

  if (!was_just_tried || trigger == Trigger::agent_try || failure.times == 0) ++failure.times;
  const std::vector<skills::Match> offered_before = failure.last_offered;
  const bool was_open = std::exchange(failure.is_open, true);
  failure.findings = first;
  failure.status = verdict.status;
  failure.sources = judgement.candidate;
  verdict.diagnosis = advise(verdict, failure, diagnosis, rules);

  // What follows writes to the home, and the advice stands if it cannot.
  if (was_open) count_shown(failure, offered_before);
  settle_earlier(judgement, first);
  diagnosis.cases = failure.last_offered;
  failure.summary = diagnosis_store_.summarise(diagnosis, source_, origin_);
}

void FailureDiagnoser::count_shown(Failure& failure, const std::vector<skills::Match>& offered) {
  std::vector<std::string> read;
  for (const skills::Match& match : offered) {
    if (failure.counted.insert(match.entry.id).second) read.push_back(match.entry.id);
  }
  diagnosis_store_.count_shown(read);
}

// A case counts as shown only now, when the agent has had its turn: the last round's feedback reaches nobody.
void FailureDiagnoser::settle_earlier(const sandbox::Judge::Judgement& judgement, const skills::Findings& now) {
  const sandbox::Verdict& verdict = judgement.verdict;
  for (auto& [key, failure] : failures_) {
    if (!failure.is_open || key == failure_key(now)) continue;
    count_shown(failure, failure.last_offered);

    // An error at an earlier stage, or an earlier line, may only hide it.
    const auto is_it = [&](const std::string& line) {
      return skills::signature_of(line) == skills::signature_of(failure.findings.error);
    };
    const bool is_further = !sandbox::Verdict{.status = failure.status}.at_least_as_good_as({.status = verdict.status});
    const bool is_replaced = verdict.status == sandbox::Status::compile_error && now.phase == failure.findings.phase &&
                             std::ranges::none_of(base::split(now.others, '\n'), is_it);
    if ((!is_further && !is_replaced) || failure.sources == judgement.candidate) continue;
    failure.is_open = false;
    // The step from a cheat to a pass might be a better cheat.
    if (failure.status != sandbox::Status::reward_hack && failure.status != sandbox::Status::no_candidate)
      failure.mended = judgement.candidate;
    std::vector<skills::KnownFailure> helped;
    for (skills::Match& match : std::exchange(failure.last_offered, {})) helped.push_back(std::move(match.entry));
    diagnosis_store_.count_helped(helped, origin_);
    failure.counted.clear();
  }
}

sandbox::Diagnosis FailureDiagnoser::advise(const sandbox::Verdict& verdict, Failure& failure,
                                            skills::Diagnosis diagnosis, const skills::Rules& rules) {
  const skills::Findings& found = diagnosis.findings;
  sandbox::Diagnosis advice{found.phase, found.skill, found.sufficient(), {}, what_happened(verdict)};
  std::string& text = advice.feedback;
  if (!failure.from_rerun.empty() && found.error != failure.findings.error)
    text += "Run again with more logging, it said:\n" + first_bytes(found.error + '\n', 400);
  text += "\nDiagnosis: " + found.phase + '.';
  text += skills_.contains(found.skill) ? fmt::format(" The skill {} covers it.\n", found.skill) : "\n";

  std::erase_if(diagnosis.cases, [&](const skills::Match& match) { return origin_.owns(match.entry); });
  const bool is_stuck = failure.times >= kTimesUntilStuck;
  if (is_stuck) {
    text += first_bytes(fmt::format("This same failure has now come {} times, so change your approach. {}\n",
                                    failure.times, rules.phases.at(found.phase).when_stuck),
                        600);
    std::erase_if(diagnosis.cases,
                  [&](const skills::Match& match) { return failure.offered.contains(match.entry.id); });
  }
  // One draft may go with the known cases, since it can be proven only by being shown.
  const auto is_learned = [](const skills::Match& match) { return match.entry.is_learned(); };
  const auto drafts = std::ranges::stable_partition(diagnosis.cases, std::not_fn(is_learned)).begin();
  const auto known = static_cast<size_t>(drafts - diagnosis.cases.begin());
  if (known < diagnosis.cases.size()) {
    diagnosis.cases.resize(known + 1);
    if (known >= kCasesOffered) std::swap(diagnosis.cases[kCasesOffered - 1], diagnosis.cases[known]);
  }
  diagnosis.cases.resize(std::min(diagnosis.cases.size(), kCasesOffered));

  failure.last_offered.clear();
  for (const auto& [entry, score] : diagnosis.cases) {
    const std::string words =
        (advice.cases.empty() ? "Cases like it:\n" : "") + first_bytes(skills::describe(entry), 1200);
    if (text.size() + words.size() > kMostFeedbackBytes) continue;
    text += words;
    advice.cases.push_back({entry.id, entry.cause, entry.fix});
    failure.last_offered.push_back({entry, score});
    if (!is_stuck) failure.offered.insert(entry.id);
  }
  if (diagnosis.cases.empty() && !is_stuck) text += "Cases like it: no match\n";
  return advice;
}

}  // namespace opsmith::daemon
