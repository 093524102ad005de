#include "sandbox/candidates/compile_errors.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <vector>

#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kLeastBytesOfAnError = 240;
constexpr size_t kMostRepeatsListed = 8;
constexpr std::string_view kMoreErrors = "There are more errors, which will show once these are mended.";

/// "file:line", if the line starts with one.
std::string place_on(const std::string& line) {
  static const RE2 kPlace(R"(^([^\s:][^:]*:\d+):)", RE2::Latin1);
  std::string place;
  RE2::PartialMatch(line, kPlace, &place);
  return place;
}

/// Runtime compilation names the candidate's files without their folder.
bool is_the_candidates(const std::string& place) {
  return place.starts_with("kernel/") || (!place.empty() && !base::contains(place, "/"));
}

/// One error, with the lines that lead up to it and those that explain it.
struct Diagnostic {
  std::vector<std::string> lines;
  size_t error_line = 0;
  std::string message;
  std::vector<std::string> repeats{};

  /// For an error inside a library's template, where the candidate called it.
  std::string place() const {
    std::string own = place_on(lines[error_line]);
    if (is_the_candidates(own)) return own;
    const auto call = std::ranges::find_if(lines, is_the_candidates, place_on);
    return call == lines.end() ? own : place_on(*call);
  }

  std::string quoted_source() const { return error_line + 1 < lines.size() ? lines[error_line + 1] : ""; }

  /// In the order in which lines are given room.
  enum class Rank { error, on_its_line, its_source, note, rest, noise };

  std::vector<std::pair<Rank, size_t>> ranked_lines() const {
    const std::string own = place();
    std::vector<std::pair<Rank, size_t>> ranked;
    ranked.reserve(lines.size());
    Rank of_quotes = Rank::rest;  // Quoted source goes with the line above it.
    for (size_t index = 0; index < lines.size(); ++index) {
      const std::string& line = lines[index];
      const std::string where = place_on(line);
      Rank rank = of_quotes;
      if (index == error_line) {
        rank = Rank::error;
        of_quotes = where == own ? Rank::its_source : Rank::noise;
      } else if (line.starts_with("In file included")) {
        rank = of_quotes = is_the_candidates(own) ? Rank::noise : Rank::rest;
      } else if (where == own) {
        rank = Rank::on_its_line;
        of_quotes = Rank::its_source;
      } else if (!is_the_candidates(where) && base::contains(line, "note: expanded from")) {
        rank = of_quotes = Rank::noise;
      } else if (!where.empty()) {
        rank = Rank::note;
        of_quotes = Rank::rest;
      } else if (!line.starts_with(' ') && base::contains(line, ": ")) {
        rank = of_quotes = Rank::rest;  // Another tool's words.
      }
      ranked.emplace_back(rank, index);
    }
    std::ranges::sort(ranked);
    return ranked;
  }

  std::string shown_in(size_t room) const {
    std::vector<std::string> kept(lines.size());
    for (const auto& [rank, index] : ranked_lines()) {
      const std::string line = rank == Rank::error ? base::headline(lines[index], room - 1) : lines[index];
      if (rank == Rank::noise || (rank >= Rank::note && line.size() >= room)) break;
      if (line.size() >= room) continue;
      kept[index] = line + '\n';
      room -= kept[index].size();
    }
    return base::join(kept, "");
  }
};

std::vector<Diagnostic> read_diagnostics(const std::vector<std::string>& lines) {
  static const RE2 kError(R"([^\s:][^:]*:\d+:(?:\d+:)? (?:fatal )?error: (.*))", RE2::Latin1);
  static const RE2 kLeadsUp(R"(^In file included from |^ +from \S+:\d+|^\S+: (In|At) |:\d+: +required (from|by))",
                            RE2::Latin1);
  static const RE2 kSumsUp(R"(^\d+ .*errors? generated|^fatal error: too many errors)", RE2::Latin1);
  std::vector<Diagnostic> found;
  std::vector<std::string> pending;
  for (const std::string& line : lines) {
    if (line.empty() || line == kMoreErrors || RE2::PartialMatch(line, kSumsUp)) continue;
    pending.push_back(line);
    if (std::string message; RE2::FullMatch(line, kError, &message)) {
      found.push_back({pending, pending.size() - 1, message});
      pending.clear();
    } else if (!found.empty() && !RE2::PartialMatch(line, kLeadsUp)) {
      std::ranges::move(pending, std::back_inserter(found.back().lines));
      pending.clear();
    }
  }
  return found;
}

/// Remembers what earlier errors have left the compiler unsure of.
class FollowOns {
 public:
  bool includes(const Diagnostic& error) {
    static const RE2 kUndeclared(R"(undeclared identifier '(\w+)'|^(?:'|‘)(\w+)(?:'|’) was not declared)");
    static const RE2 kDeclares(R"(^[\s\d|]*[\w:]+(?:<.*>)?[\w ]*[\s*&]+(\w+)\s*[;=({[])", RE2::Latin1);
    static const RE2 kLostItsWay("closing brace|expected '}'|definition is not allowed here|expected declaration");
    const std::string place = error.place();
    const std::string file = place.substr(0, place.rfind(':'));
    std::string by_clang;
    std::string by_gcc;
    const bool follows = !places_.insert(place).second || derailed_files_.contains(file) ||
                         (RE2::PartialMatch(error.message, kUndeclared, &by_clang, &by_gcc) &&
                          failed_declarations_.contains(by_clang + by_gcc));
    if (std::string name; RE2::PartialMatch(error.quoted_source(), kDeclares, &name)) failed_declarations_.insert(name);
    if (RE2::PartialMatch(error.message, kLostItsWay)) derailed_files_.insert(file);
    return follows;
  }

 private:
  std::set<std::string> places_;
  std::set<std::string> failed_declarations_;
  std::set<std::string> derailed_files_;
};

std::vector<Diagnostic> without_follow_ons(std::vector<Diagnostic> all) {
  std::vector<Diagnostic> kept;
  FollowOns follow_ons;
  for (Diagnostic& error : all) {
    if (follow_ons.includes(error)) continue;
    const auto same = std::ranges::find(kept, error.message, &Diagnostic::message);
    // Two calls that fit no overload may each fail in a way of its own.
    if (same == kept.end() || error.message.starts_with("no matching")) {
      kept.push_back(std::move(error));
    } else if (same->repeats.size() < kMostRepeatsListed) {
      same->repeats.push_back(error.place());
    }
  }
  for (Diagnostic& error : kept) {
    if (!error.repeats.empty())
      error.lines.push_back(fmt::format("{}: note: the same is at {}", error.place(), base::join(error.repeats, ", ")));
  }
  return kept;
}

}  // namespace

std::string independent_errors(std::string_view log, size_t most_bytes) {
  const std::vector<Diagnostic> errors = without_follow_ons(read_diagnostics(base::split(log, '\n')));
  if (errors.empty()) return std::string(log);
  const size_t shown = std::min(errors.size(), most_bytes / kLeastBytesOfAnError);
  std::string text;
  for (size_t index = 0; index < shown; ++index)
    text += errors[index].shown_in((most_bytes - text.size()) / (shown - index));
  if (shown < errors.size() || base::contains(log, kMoreErrors)) text.append(kMoreErrors) += '\n';
  return text;
}

bool shows_a_mistake(const std::string& log) {
  static const RE2 kMistake(R"(:\d+: (fatal )?error: |undefined (reference|symbol)|multiple definition)", RE2::Latin1);
  return RE2::PartialMatch(log, kMistake);
}

bool blames_a_killed_child(const std::string& log) {
  static const RE2 kKill(R"((?m)^[\w.+/-]+(\[\d+\])?: ()"
                         R"(fatal error: (Killed|Terminated) signal terminated program )"
                         R"(|internal compiler error: (Killed|Terminated) \(program )"
                         R"(|error: unable to execute command: (Killed|Terminated))"
                         R"(|(fatal )?error: ld terminated with signal (9|15) )"
                         R"(|\*\*\* \[.*\] (Killed|Terminated|Error 137|Error 143)$))",
                         RE2::Latin1);
  return RE2::PartialMatch(log, kKill) && !shows_a_mistake(log);
}

void CompileErrors::gather(const std::function<void()>& step) {
  try {
    step();
  } catch (const OldToolkit&) {
    throw;
  } catch (const Rejection& rejection) {
    (rejection.status() == Status::unsupported ? unsupported_ : mistakes_).append(rejection.what()) += '\n';
  }
}

void CompileErrors::reject_if_any() const {
  if (!any()) return;
  throw Rejection(mistakes_.empty() ? Status::unsupported : Status::compile_error,
                  independent_errors(mistakes_ + unsupported_));
}

}  // namespace opsmith::sandbox
