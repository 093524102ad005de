#include "base/secrets.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/text.hpp"

namespace opsmith::base {
namespace {

constexpr size_t kShortestRandom = 16;

/// The first group is the secret. None may hold a quote, or end inside an escape.
constexpr std::array kSecretForms{
    R"((sk-[\w-]{16,}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|pypi-AgE|AIza)[\w-]{20,}|(?:hf_|npm_)[0-9A-Za-z]{30,}|(?:AKIA|ASIA)[0-9A-Z]{16}))",
    R"((eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+|opsmith-[0-9a-f]{48}|[0-9a-f]{32}\.[0-9A-Za-z]{16}\b))",
    R"((?:(?i:bearer)|(?i:authorization): *(?:Basic|[Tt]oken)) +([\w.~+/-]{12,}=*))",
    R"(\w://[\w.%@${}\\-]*:([^\s/"'\\]+)@)",
    R"(sshpass +-p *(?:\\?["'])?([^\s"'\\]{4,}))",
    R"(PRIVATE KEY-----((?:(?:\s|\\[nrt]|\d+\xE2\x86\x92)+[\w+/=]+)+))",
};

constexpr const char* kUserInAUrl = R"(://([\w.~%+=-]{16,})(?::[^\s/"'\\]*)?@)";

// After any other key or token, the value must look random.
constexpr const char* kUnsureName = R"((?i:token|[_-]key)|Key|KEY|_[AS]K)";
constexpr const char* kAssignment = R"((?:\\?["'])?( *[:=] *| +)(\\?["'])?)";

using Groups = std::array<re2::StringPiece, 5>;

/// The groups are the name, the sign, the quote and the start of the value.
std::string assignment_to(const char* name, const char* start) {
  return std::string("(") + name + ')' + kAssignment + '(' + start + ')';
}

/// Names are made of words. What is random changes between capitals, small letters and digits every few characters.
bool looks_random(re2::StringPiece value) {
  static const RE2 kToken(R"([\w+/=.~%-]+)");
  static const RE2 kNumberOrShape(R"([\dx.eE+-]+[uUlL]*|0[xX][\da-fA-F]+[uUlL]*)");
  static const RE2 kHex(R"([\da-f-]+|[\dA-F-]+)");
  static const RE2 kPiece(R"(([^_.-]+))");
  static const RE2 kRun(R"([A-Z]?[a-z]+|[A-Z]+|\d+)");
  if (value.size() < kShortestRandom || !RE2::FullMatch(value, kToken) || RE2::FullMatch(value, kNumberOrShape))
    return false;
  if (RE2::FullMatch(value, kHex)) return true;
  const bool may_be_a_path = value[0] == '/' || value[0] == '~' || value[0] == '.';
  for (re2::StringPiece piece; RE2::FindAndConsume(&value, kPiece, &piece);) {
    const auto count = [&](char first, char last) -> size_t {
      return std::count_if(piece.begin(), piece.end(), [&](char letter) { return letter >= first && letter <= last; });
    };
    const size_t capitals = count('A', 'Z');
    const size_t small = count('a', 'z');
    const size_t size = capitals + small + count('0', '9');
    size_t runs = 0;
    for (re2::StringPiece rest = piece; RE2::FindAndConsume(&rest, kRun);) ++runs;
    if (runs < 5 || (may_be_a_path && (size < kShortestRandom || capitals * 5 < size))) continue;
    const bool is_in_one_case = size == piece.size() && (capitals == 0 || small == 0);
    const bool is_evenly_mixed = capitals * 3 >= size && small * 5 >= size;
    if (size >= kShortestRandom ? size < 3 * runs || is_in_one_case || is_evenly_mixed : size < 2 * runs) return true;
  }
  return false;
}

/// A variable, or a place to fill in.
bool stands_for_a_secret(re2::StringPiece value) {
  static const RE2 kStandIn(
      R"(\$(?:[A-Z_\d]+|[a-z_\d]+|[a-z]+(?:[A-Z][a-z]+)+)(?:[^\w$].*)?|.*\$[{(].*|\$|<.*[<>]|.*\{\w*\}.*|\{.*\}|\[\w+\].*|%\(?\w+(?:%|\)s))");
  return RE2::FullMatch(value, kStandIn);
}

/// `choose` is given the groups of each match. It returns the part that is a secret, or an empty one.
template <typename Choose>
size_t redact_matches(TextRewriter& rewriter, const RE2& pattern, const Choose& choose) {
  const std::string& text = rewriter.text();
  size_t count = 0;
  Groups groups;
  for (size_t at = 0; pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), groups.size());) {
    const re2::StringPiece secret = choose(groups);
    at = secret.empty() ? groups[0].data() - text.data() + 1 : secret.data() + secret.size() - text.data();
    if (secret.empty()) continue;
    rewriter.replace(secret.data() - text.data(), secret.size(), kRedacted);
    ++count;
  }
  rewriter.apply();
  return count;
}

/// The value that `rest` starts with. In quotes it may hold any sign; without them, only a password may hold a few.
re2::StringPiece value_in(re2::StringPiece rest, re2::StringPiece quote, bool is_password) {
  // A quote before one of ,:;)]} closes something.
  static const RE2 kInDouble(R"(([^\s"\\,:;)\]}\x80-\xff][^\s"\\\x80-\xff]*)\\?")", RE2::Latin1);
  static const RE2 kInSingle(R"(([^\s"'\\,:;)\]}\x80-\xff][^\s"'\\\x80-\xff]*)')", RE2::Latin1);
  static const RE2 kBare(R"([^\s"'\\,;&<>(){}\[\]`\x80-\xff]+)", RE2::Latin1);
  static const RE2 kNextSetting(R"([&,;][\w.-]+=)");
  static const RE2 kMore(R"(&[\w!#$%*+.?@^~-]+|[,;<>][\w!#$%*+?@^~]*(?:\d[A-Za-z]|[A-Za-z]\d)[\w!#$%*+?@^~]*)");
  re2::StringPiece value;
  if (!quote.empty() && RE2::Consume(&rest, quote[quote.size() - 1] == '"' ? kInDouble : kInSingle, &value))
    return value;
  const char* const start = rest.data();
  if ((!quote.empty() && rest[0] == ':') || !RE2::Consume(&rest, kBare)) return {};
  while (is_password && !kNextSetting.Match(rest, 0, rest.size(), RE2::ANCHOR_START, nullptr, 0)) {
    if (!RE2::Consume(&rest, kMore)) break;
  }
  return {start, static_cast<size_t>(rest.data() - start)};
}

bool looks_assigned(const std::string& sign, bool is_quoted, re2::StringPiece value) {
  static const RE2 kHarmless(
      R"(.{0,5}|[\d.eE+-]+[uUlL]*|0[xX][\da-fA-F]+[uUlL]*|[A-Z]+(?:_[A-Z0-9]+)+|(?:self|args|os|config)\..*)");
  static const RE2 kPathOrPointer(R"([/~*].*)");
  static const RE2 kMixed(R"(\d.*[A-Za-z]|[A-Za-z].*\d)");
  if (RE2::FullMatch(value, kHarmless) || stands_for_a_secret(value)) return false;
  if (RE2::FullMatch(value, kPathOrPointer)) return looks_random(value);
  const bool is_mixed = value.size() >= kShortestSecret && RE2::PartialMatch(value, kMixed);
  if (trim(sign).empty()) return is_mixed && value.size() >= kShortestRandom;
  return is_quoted || is_mixed || (sign == "=" && value.size() >= kShortestSecret);
}

/// The secret of an assignment that was matched in `text`, if it has one.
re2::StringPiece assigned_secret(const std::string& text, const Groups& groups, bool is_sure) {
  static const RE2 kPassword("(?i)passw|secret$");
  static const RE2 kOfKernels("(?i)(?:tiling|cache)[_-]?$", RE2::Latin1);
  constexpr size_t kLongestValue = 8192;  // Or a text of names alone would take quadratic time.
  const auto& [whole, name, sign, quote, start] = groups;
  const re2::StringPiece all = text;
  const re2::StringPiece value =
      value_in(all.substr(start.data() - text.data(), kLongestValue), quote, RE2::PartialMatch(name, kPassword));
  if (value.empty()) return {};
  // A name in a statement, such as `MAX_TOKEN = tile2Size;`, or one that is called or indexed.
  const char next = text[value.data() + value.size() - text.data()];
  if (quote.empty() && contains(sign == " = " ? "([;,)" : "([", {&next, 1})) return {};
  if (next == '{' && value[value.size() - 1] == '$') return {};
  if (is_sure) return looks_assigned(std::string(sign), !quote.empty(), value) ? value : re2::StringPiece();
  const size_t at = name.data() - text.data();
  const size_t before = std::min<size_t>(at, 7);
  return looks_random(value) && !RE2::PartialMatch(all.substr(at - before, before), kOfKernels) ? value
                                                                                                : re2::StringPiece();
}

}  // namespace

size_t redact_secrets(TextRewriter& rewriter) {
  static const RE2 kSurelyAssigned(assignment_to(kNameOfASecret, R"([^\s"\\]{6})"), RE2::Latin1);
  static const RE2 kMaybeAssigned(assignment_to(kUnsureName, R"([\w+/=.~%-]{16})"), RE2::Latin1);
  static const RE2 kUser(kUserInAUrl, RE2::Latin1);
  static const std::deque<RE2> kForms = [] {
    std::deque<RE2> forms;
    for (const char* form : kSecretForms) forms.emplace_back(form, RE2::Latin1);
    return forms;
  }();
  // One pass clears nearly all text.
  static const RE2 kAny(join({join({kSecretForms.begin(), kSecretForms.end()}, "|"), kUserInAUrl,
                              kSurelyAssigned.pattern(), kMaybeAssigned.pattern()},
                             "|"),
                        RE2::Latin1);
  const std::string& text = rewriter.text();
  if (!RE2::PartialMatch(text, kAny)) return 0;
  size_t count = 0;
  for (const RE2& form : kForms) {
    count += redact_matches(rewriter, form, [&](const Groups& groups) {
      const bool is_whole =
          groups[0].data() != groups[1].data() || rewriter.starts_a_word(groups[0].data() - text.data());
      return is_whole && !stands_for_a_secret(groups[1]) ? groups[1] : re2::StringPiece();
    });
  }
  count += redact_matches(
      rewriter, kUser, [](const Groups& groups) { return looks_random(groups[1]) ? groups[1] : re2::StringPiece(); });
  count += redact_matches(rewriter, kSurelyAssigned,
                          [&](const Groups& groups) { return assigned_secret(text, groups, true); });
  return count + redact_matches(rewriter, kMaybeAssigned,
                                [&](const Groups& groups) { return assigned_secret(text, groups, false); });
}

}  // namespace opsmith::base
