#include "trajectories/redaction.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>

#include "base/text.hpp"
#include "trajectories/rewriting.hpp"

namespace opsmith::trajectories {
namespace {

constexpr std::string_view kNobodysHome = "/home/user";
constexpr size_t kShortestSecret = 8;
constexpr size_t kShortestRandom = 16;

/// The first group is the secret. None may hold a quote, or end inside an escape.
constexpr std::array kSecretForms{
    R"((sk-[\w-]{16,}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|pypi-AgE|AIza)[\w-]{20,}|(?:hf_|npm_)[0-9A-Za-z]{30,}|(?:AKIA|ASIA)[0-9A-Z]{16}))",
    R"((eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+|opsmith-[0-9a-f]{48}|[0-9a-f]{32}\.[0-9A-Za-z]{16}\b))",
    R"((?:[Bb]earer|(?i:authorization): *(?:Basic|[Tt]oken)) +([\w.~+/-]{12,}=*))",
    R"(\w://[\w.%@${}\\-]*:([^\s/"'\\]+)@)",
    R"(sshpass +-p *(?:\\?["'])?([^\s"'\\]{4,}))",
    R"(PRIVATE KEY-----((?:(?:\s|\\[nrt]|\d+\xE2\x86\x92)+[\w+/=]+)+))",
};

constexpr const char* kUserInAUrl = R"(://([\w.~%+=-]{16,})(?::[^\s/"'\\]*)?@)";

// Kernels are full of TILING_KEY and num_tokens, so the sure names are few, and the value must look like a secret too.
// After any other key or token, it must look random.
constexpr const char* kSureName =
    R"((?i:(?:api|access|secret|private|auth|refresh|session)[_-]?(?:key|token)|secret|passw(?:or)?d)|_TOKEN|["']token\\?["']|[?&]token)";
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
size_t black_out(Rewriting& page, const RE2& pattern, const Choose& choose) {
  const std::string& text = page.text();
  size_t count = 0;
  Groups groups;
  for (size_t at = 0; pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), groups.size());) {
    const re2::StringPiece secret = choose(groups);
    at = secret.empty() ? groups[0].data() - text.data() + 1 : secret.data() + secret.size() - text.data();
    if (secret.empty()) continue;
    page.replace(secret.data() - text.data(), secret.size(), kRedacted);
    ++count;
  }
  page.apply();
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
  if (base::trim(sign).empty()) return is_mixed && value.size() >= kShortestRandom;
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
  if (quote.empty() && base::contains(sign == " = " ? "([;,)" : "([", {&next, 1})) return {};
  if (next == '{' && value[value.size() - 1] == '$') return {};
  if (is_sure) return looks_assigned(std::string(sign), !quote.empty(), value) ? value : re2::StringPiece();
  const size_t at = name.data() - text.data();
  const size_t before = std::min<size_t>(at, 7);
  return looks_random(value) && !RE2::PartialMatch(all.substr(at - before, before), kOfKernels) ? value
                                                                                                : re2::StringPiece();
}

size_t black_out_by_form(Rewriting& page) {
  static const RE2 kSurelyAssigned(assignment_to(kSureName, R"([^\s"\\]{6})"), RE2::Latin1);
  static const RE2 kMaybeAssigned(assignment_to(kUnsureName, R"([\w+/=.~%-]{16})"), RE2::Latin1);
  static const RE2 kUser(kUserInAUrl, RE2::Latin1);
  static const std::deque<RE2> kForms = [] {
    std::deque<RE2> forms;
    for (const char* form : kSecretForms) forms.emplace_back(form, RE2::Latin1);
    return forms;
  }();
  // One pass clears nearly all text.
  static const RE2 kAny(base::join({base::join({kSecretForms.begin(), kSecretForms.end()}, "|"), kUserInAUrl,
                                    kSurelyAssigned.pattern(), kMaybeAssigned.pattern()},
                                   "|"),
                        RE2::Latin1);
  const std::string& text = page.text();
  if (!RE2::PartialMatch(text, kAny)) return 0;
  size_t count = 0;
  for (const RE2& form : kForms) {
    count += black_out(page, form, [&](const Groups& groups) {
      const bool is_whole = groups[0].data() != groups[1].data() || page.starts_a_word(groups[0].data() - text.data());
      return is_whole && !stands_for_a_secret(groups[1]) ? groups[1] : re2::StringPiece();
    });
  }
  count += black_out(page, kUser,
                     [](const Groups& groups) { return looks_random(groups[1]) ? groups[1] : re2::StringPiece(); });
  count += black_out(page, kSurelyAssigned, [&](const Groups& groups) { return assigned_secret(text, groups, true); });
  return count +
         black_out(page, kMaybeAssigned, [&](const Groups& groups) { return assigned_secret(text, groups, false); });
}

/// `length_at` says how much of the text to replace where `mark` stands, or 0.
template <typename Length>
void replace_at(Rewriting& page, std::string_view mark, std::string_view replacement, const Length& length_at) {
  const std::string& text = page.text();
  for (size_t at = 0; const void* found = ::memmem(&text[at], text.size() - at, mark.data(), mark.size());) {
    at = static_cast<const char*>(found) - text.data();
    const size_t length = length_at(at);
    if (length > 0) page.replace(at, length, replacement);
    at += std::max<size_t>(length, 1);
  }
  page.apply();
}

void replace_home(Rewriting& page, std::string_view home) {
  replace_at(page, home, kNobodysHome,
             [&](size_t at) { return page.starts_a_path(at, home.size()) ? home.size() : 0; });
}

/// Chinese prose follows a path without a space, so a name mixes scripts only briefly, and before a slash.
std::string pattern_of_a_user() {
  const std::string latin = R"((?:[\w\p{Latin}]|\\u0(?:0[c-fC-F]|[12][[:xdigit:]])[[:xdigit:]]))";
  const std::string other =
      R"((?:[\pL\pM]|\\u(?:(?:0[3-9]|[4-9a-cA-C][[:xdigit:]])[[:xdigit:]]|30[4-9a-fA-F])[[:xdigit:]]))";
  return R"(\w[\w.-]*)" + other + R"({1,4}[\w.-]*/|)" + latin + "(?:" + latin + "|[.-])*|" + other + "(?:" + other +
         R"(|[\w.-])*)";
}

void replace_users(Rewriting& page) {
  static const RE2 kUser(pattern_of_a_user());
  static const RE2 kWord(R"(\w+)");
  const std::string& text = page.text();
  const auto with_name = [&](size_t at, size_t size, const RE2& pattern) -> size_t {
    re2::StringPiece name;
    if (!pattern.Match(text, at + size, text.size(), RE2::ANCHOR_START, &name, 1)) return 0;
    return text.find_last_not_of("./", at + size + name.size() - 1) + 1 - at;
  };
  replace_at(page, "/home/", kNobodysHome, [&](size_t at) {
    // An attempt's folder, such as 3_Add.7, has a home/ that is nobody's.
    const size_t dot = at == 0 ? std::string::npos : text.find_last_not_of("0123456789", at - 1);
    return dot != std::string::npos && dot + 1 < at && text[dot] == '.' ? 0 : with_name(at, 6, kUser);
  });
  // Claude Code names a project's folder after its path.
  replace_at(page, "/-home-", "/-home-user", [&](size_t at) { return with_name(at, 7, kWord); });
  if (!base::contains(text, "Users")) return;
  for (const std::string mark : {"/Users/", R"(\Users\)", R"(\Users\\)"}) {
    replace_at(page, mark, mark + "user", [&](size_t at) {
      // In JSON's `\\Users\n`, the last backslash starts an escape.
      const bool is_in_an_escape = mark == R"(\Users\)" && at > 0 && text[at - 1] == '\\';
      return is_in_an_escape ? 0 : with_name(at, mark.size(), kUser);
    });
  }
}

}  // namespace

Redactor::Redactor(const std::map<std::string, std::string>& environment) {
  static const RE2 kNamesASecret("(?i)(API_?KEY|_KEY|TOKEN|SECRET|PASSWORD|PASSWD)$");
  for (const auto& [name, value] : environment) {
    if (name == "HOME" && value.size() > 1 && value != "/tmp") home_ = value.substr(0, value.find_last_not_of('/') + 1);
    if (RE2::PartialMatch(name, kNamesASecret) && !value.starts_with('/')) add_secret(value);
  }
}

void Redactor::add_secret(const std::string& secret) {
  // A short one, or a number, would also stand in honest text.
  static const RE2 kDistinct(R"([^\s"\\]*[A-Za-z][^\s"\\]*)");
  if (secret.size() >= kShortestSecret && RE2::FullMatch(secret, kDistinct)) secrets_.push_back(secret);
}

size_t Redactor::redact(std::string& text) const {
  size_t count = 0;
  Rewriting page(std::move(text));
  for (const std::string& secret : secrets_) {
    replace_at(page, secret, kRedacted, [&](size_t) { return ++count, secret.size(); });
  }
  count += black_out_by_form(page);
  if (!home_.empty()) replace_home(page, home_);
  replace_home(page, "/root");
  replace_users(page);
  text = std::move(page).finish();
  return count;
}

size_t Redactor::redact(Sample& sample) const {
  size_t count = redact(sample.tools);
  for (Message& message : sample.messages) {
    count += redact(message.content);
    for (ToolCall& call : message.calls) count += redact(call.arguments);
  }
  return count;
}

}  // namespace opsmith::trajectories
