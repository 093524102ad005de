#include "skills/diagnosis/similarity.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "skills/diagnosis/first_error.hpp"

namespace opsmith::skills {
namespace {

using Terms = std::set<std::string>;

constexpr double kLeastScore = 0.3;
// What a sign is worth, by where it shows.
constexpr double kInHeadline = 0.6;
constexpr double kInExplanation = 0.45;
constexpr double kInLaterError = 0.3;
constexpr double kEachFurtherSign = 0.1;
constexpr double kEachKeyword = 0.15;
constexpr double kSameWords = 0.25;
/// The likeness of words at which they alone make a match.
constexpr double kAlikeEnough = 0.6;

/// Words, error codes, and pairs of Chinese characters.
Terms terms_of(const std::string& text) {
  static const Pattern kWord(R"(([a-z_][a-z0-9_]{2,}|\b\d{6}\b))");
  static const Pattern kChinese(R"(([\x{4e00}-\x{9fff}]{2,}))");
  constexpr size_t kCharacterBytes = 3;
  const std::vector<std::string> words = kWord.find_all(base::lower_case(text));
  Terms terms(words.begin(), words.end());
  for (const std::string& run : kChinese.find_all(text)) {
    for (size_t at = 0; at + kCharacterBytes < run.size(); at += kCharacterBytes)
      terms.insert(run.substr(at, 2 * kCharacterBytes));
  }
  return terms;
}

/// The cosine between sets of terms, in which a term weighs the more, the fewer cases have it.
class Similarity {
 public:
  explicit Similarity(const std::vector<Terms>& cases) : total_(static_cast<double>(cases.size())) {
    for (const Terms& terms : cases) {
      for (const std::string& term : terms) ++cases_with_[term];
    }
  }

  double between(const Terms& one, const Terms& other) const {
    Terms shared;
    std::ranges::set_intersection(one, other, std::inserter(shared, shared.end()));
    return shared.empty() ? 0 : mass(shared) / std::sqrt(mass(one) * mass(other));
  }

 private:
  double mass(const Terms& terms) const {
    double sum = 0;
    for (const std::string& term : terms) {
      const auto found = cases_with_.find(term);
      sum += std::pow(std::log(1 + total_ / (found != cases_with_.end() ? found->second : 1)), 2);
    }
    return sum;
  }

  double total_;
  std::map<std::string, int> cases_with_;
};

double score_of_signs(const KnownFailure& entry, const std::string& headline, const Findings& findings) {
  double best = 0;
  int count = 0;
  for (const Pattern& sign : entry.signs) {
    const double worth = sign.is_in(headline)          ? kInHeadline
                         : sign.is_in(findings.error)  ? kInExplanation
                         : sign.is_in(findings.others) ? kInLaterError
                                                       : 0;
    best = std::max(best, worth);
    count += worth >= kInExplanation ? 1 : 0;
  }
  return best + kEachFurtherSign * std::max(count - 1, 0);
}

/// A particular incident goes before general knowledge, and both before a draft.
double trust_in(const KnownFailure& entry) {
  return entry.status == "unverified" ? 0.6 : entry.is_learned() ? 0.65 : entry.kind == "knowledge" ? 0.7 : 1;
}

}  // namespace

std::vector<Match> rank_cases(const Findings& findings, const Library& library) {
  const std::string first_line = findings.error.substr(0, findings.error.find('\n'));
  const std::string headline = first_line + '\n' + findings.clues;
  const std::string lower_text = base::lower_case(findings.error + '\n' + findings.clues);
  const std::string signature = signature_of(findings.error);
  const Terms asked = terms_of(signature + '\n' + findings.clues);

  std::vector<Terms> terms;
  terms.reserve(library.cases().size());
  for (const KnownFailure& entry : library.cases()) {
    const std::string said = entry.symptom.empty() ? entry.title : signature_of(entry.symptom);
    terms.push_back(terms_of(said + '\n' + base::join(entry.keywords, "\n")));
  }
  const Similarity similarity(terms);

  std::vector<Match> matches;
  for (size_t i = 0; i < terms.size(); ++i) {
    const KnownFailure& entry = library.cases()[i];
    const auto is_ours = [&](const std::string& phase) {
      return phase == findings.phase || phase == findings.inner_phase;
    };
    if (findings.phase != kUnknownPhase && !entry.phases.empty() && std::ranges::none_of(entry.phases, is_ours))
      continue;

    const auto keywords = std::ranges::count_if(
        entry.keywords, [&](const std::string& word) { return base::contains(lower_text, base::lower_case(word)); });
    const bool is_same = !signature.empty() && signature == signature_of(entry.symptom);
    const double alike = is_same ? 1 : similarity.between(asked, terms[i]);
    // A case with signs says by them what it is about; one without has only its words.
    const double by_words = entry.signs.empty() && alike >= kAlikeEnough ? kInHeadline * alike : 0;
    const double score = std::max(score_of_signs(entry, headline, findings), by_words) +
                         kEachKeyword * static_cast<double>(std::min<ptrdiff_t>(keywords, 3)) + kSameWords * alike;
    if (score >= kLeastScore) matches.push_back({entry, score * trust_in(entry)});
  }
  std::ranges::stable_sort(matches, std::greater(), &Match::score);
  // One that is far behind the best would only distract from it.
  const double least = matches.empty() ? 0 : 0.4 * matches[0].score;
  std::erase_if(matches, [&](const Match& match) { return match.score < least; });
  for (Match& match : matches) match.score = std::min(std::round(100 * match.score) / 100, 1.0);
  return matches;
}

}  // namespace opsmith::skills
