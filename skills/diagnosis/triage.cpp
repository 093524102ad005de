#include "skills/diagnosis/triage.hpp"

#include <re2/set.h>

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "base/text.hpp"
#include "skills/diagnosis/first_error.hpp"
#include "skills/diagnosis/secrets.hpp"

namespace opsmith::skills {
namespace {

constexpr size_t kLinesAfterASign = 60;
constexpr size_t kMostOthers = 100;
constexpr size_t kMostListed = 8;
/// A text up to this long may be a question, and is matched whole.
constexpr size_t kLongestQuestion = 2 * base::kKiB;

bool has(const std::vector<std::string>& list, const std::string& item) {
  return std::ranges::find(list, item) != list.end();
}

void add_new(std::vector<std::string>& list, std::string_view item, size_t most) {
  if (list.size() < most && std::ranges::find(list, item) == list.end()) list.emplace_back(item);
}

std::vector<std::string> distinct_matches(const Pattern& pattern, const std::string& text) {
  std::vector<std::string> found;
  for (const std::string& match : pattern.find_all(text)) add_new(found, base::headline(match, 300), kMostListed);
  return found;
}

RE2::Options set_options() {
  RE2::Options options;
  options.set_max_mem(64 * base::kMiB);
  return options;
}

}  // namespace

/// One pass of one automaton over each line, whatever the number of rules.
class Triage::Scan {
 public:
  struct Occurrence {
    const Rules::Sign* sign = nullptr;
    size_t line = 0;
    std::vector<std::string> lines;  ///< That one and those after it.
    std::deque<std::string> frames;  ///< Those before it.
  };

  explicit Scan(const Rules& rules) : rules_(rules), set_(set_options(), RE2::UNANCHORED) {
    for (const Rules::Sign& sign : rules.signs) watch(sign.pattern);
    for (const auto& [name, pattern] : rules.contexts) watch(pattern);
    for (const Rules::Route& route : rules.routes) watch(route.pattern);
    first_undeniable_ = watched_.size();
    for (const Rules::Need& need : rules.needs) watch(need.proof);
    watch(rules.clue);
    watch(rules.frame);
    if (!set_.Compile()) throw base::Error("the rules have too many patterns");
    seen_.resize(watched_.size());
  }

  void read(std::string_view line) {
    ++line_count_;
    if (opening.size() <= kLongestQuestion) opening.append(line.substr(0, kLongestQuestion)).push_back('\n');
    while (first_open_ < occurrences.size() && line_count_ - occurrences[first_open_].line > kLinesAfterASign)
      ++first_open_;
    for (size_t i = first_open_; i < occurrences.size(); ++i) occurrences[i].lines.emplace_back(line);
    if (!set_.Match(line, &matches_)) return;
    std::ranges::sort(matches_);
    for (const size_t index : matches_) {
      if (index < rules_.signs.size()) {
        note_sign(index, line);
        continue;
      }
      if (index < first_undeniable_ && !seen_[index] && is_denied(*watched_[index], line)) continue;
      seen_[index] = true;
      if (watched_[index] == &rules_.clue) add_new(clues, line, kMostListed);
      if (watched_[index] == &rules_.frame) frames_.emplace_back(line);
      if (frames_.size() > kMostListed) frames_.pop_front();
    }
  }

  bool saw(const Pattern& pattern) const {
    const auto found = std::ranges::find(watched_, &pattern);
    return found != watched_.end() && seen_[found - watched_.begin()];
  }

  std::vector<Occurrence> occurrences;  ///< In the log's order.
  std::vector<std::string> clues, others;
  std::string opening;

 private:
  void watch(const Pattern& pattern) {
    if (!pattern.text().empty() && set_.Add(pattern.text(), nullptr) >= 0) watched_.push_back(&pattern);
  }

  bool is_denied(const Pattern& pattern, std::string_view line) const {
    return rules_.denials.is_in(line) && !pattern.is_in(rules_.denials.replace_in(std::string(line), ";"));
  }

  void note_sign(size_t index, std::string_view line) {
    const Rules::Sign& sign = rules_.signs[index];
    if ((seen_[index] && others.size() == kMostOthers) || sign.unless.is_in(line)) return;
    if (sign.weight < rules_.decisive_weight && is_denied(sign.pattern, line)) return;
    add_new(others, line, kMostOthers);
    if (!seen_[index]) occurrences.push_back({&sign, line_count_, {std::string(line)}, frames_});
    seen_[index] = true;
  }

  const Rules& rules_;
  RE2::Set set_;
  std::vector<const Pattern*> watched_;  ///< The signs come first.
  std::vector<bool> seen_;
  std::vector<int> matches_;
  std::deque<std::string> frames_;
  size_t line_count_ = 0;
  size_t first_open_ = 0;
  size_t first_undeniable_ = 0;  ///< In `watched_`, after the contexts and the routes.
};

Triage::Triage(const Rules& rules)
    : rules_(rules),
      scan_(std::make_unique<Scan>(rules)),
      lines_([this](std::string_view line) { scan_->read(line); }) {}

Triage::~Triage() = default;

Findings Triage::finish(const std::string& complaint) {
  lines_.finish();
  if (!complaint.empty()) lines_.add("\n" + complaint);
  lines_.finish();
  const auto shows = [&](const Pattern& pattern) { return scan_->saw(pattern); };
  const auto is_in_context = [&](const std::string& name) { return name.empty() || shows(rules_.contexts.at(name)); };
  const std::vector<Scan::Occurrence>& occurrences = scan_->occurrences;

  // Later errors mostly follow from the first, so the first decisive line counts twice.
  const auto first =
      std::ranges::find_if(occurrences, [&](const auto& each) { return each.sign->weight >= rules_.decisive_weight; });
  std::map<std::string, int> scores;
  for (const Scan::Occurrence& each : occurrences)
    scores[each.sign->phase] += each.sign->weight * (first != occurrences.end() && each.line == first->line ? 2 : 1);

  Findings found;
  int best = rules_.least_score - 1;
  for (const Scan::Occurrence& each : occurrences) {
    const std::string& phase = each.sign->phase;
    if (phase != kUnknownPhase && scores[phase] > best) std::tie(found.phase, best) = std::pair(phase, scores[phase]);
  }
  if (rules_.precision_complaint.is_in(rules_.denials.replace_in(complaint, ";"))) found.phase = kPrecisionPhase;

  const Scan::Occurrence* strongest = nullptr;
  for (const Scan::Occurrence& each : occurrences) {
    if (each.sign->phase == found.phase && (!strongest || each.sign->weight > strongest->sign->weight))
      strongest = &each;
  }
  const std::string passage = strongest ? without_secrets(base::join(strongest->lines, "\n")) : "";
  const std::string others = without_secrets(base::join(scan_->others, "\n"));
  if (strongest) {
    const std::vector<std::string> lines = base::split(passage, '\n');
    found.error = first_error(lines, rules_);
    const std::string before = without_secrets(base::join({strongest->frames.begin(), strongest->frames.end()}, "\n"));
    // The stack of the script that ran a compiler says nothing of its error.
    if (!is_compiler_error(lines[0])) found.frames = distinct_matches(rules_.frame, before.empty() ? passage : before);
    found.paths = distinct_matches(rules_.path, lines[0] + '\n' + others);
  }
  found.codes = distinct_matches(rules_.code, others + '\n' + passage);
  found.others = rules_.clutter.replace_in(others);
  found.clues = base::join(scan_->clues, "\n") + '\n' + complaint;
  const bool is_in_words =
      found.phase == kUnknownPhase || (strongest && strongest->sign->weight < rules_.decisive_weight);
  if (is_in_words && scan_->opening.size() <= kLongestQuestion) found.clues += '\n' + scan_->opening;
  found.clues = without_secrets(found.clues);

  found.inner_phase = found.phase;
  for (const Rules::Recast& recast : rules_.recasts) {
    if (!has(recast.from, found.phase) || !is_in_context(recast.context)) continue;
    found.phase = recast.to;
    if (recast.alone) found.inner_phase = recast.to;
  }
  const auto route = std::ranges::find_if(rules_.routes, [&](const Rules::Route& each) {
    return has(each.phases, found.phase) && is_in_context(each.context) &&
           (each.pattern.text().empty() || shows(each.pattern));
  });
  found.skill = route != rules_.routes.end() ? route->skill : rules_.phases.at(found.phase).skill;

  for (const Rules::Need& need : rules_.needs) {
    const bool applies = (has(need.phases, found.phase) || has(need.phases, found.inner_phase)) &&
                         (need.when.text().empty() || need.when.is_in(found.error));
    if (!applies || shows(need.proof)) continue;
    found.missing.push_back(need.missing);
    found.turn_on.insert(need.turn_on.begin(), need.turn_on.end());
  }
  return found;
}

}  // namespace opsmith::skills
