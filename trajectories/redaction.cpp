#include "trajectories/redaction.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>

#include "base/text.hpp"

namespace opsmith::trajectories {
namespace {

constexpr std::string_view kNobodysHome = "/home/user";
constexpr size_t kShortestSecret = 8;

/// The first group is the secret. None may hold a quote, or end inside an escape.
constexpr std::array kSecretForms{
    R"((sk-[\w-]{16,}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|pypi-AgE|AIza)[\w-]{20,}|(?:hf_|npm_)[0-9A-Za-z]{30,}|(?:AKIA|ASIA)[0-9A-Z]{16}))",
    R"((eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+|opsmith-[0-9a-f]{48}|[0-9a-f]{32}\.[0-9A-Za-z]{16}\b))",
    R"((?:[Bb]earer|(?i:authorization): *(?:Basic|[Tt]oken)) +([\w.~+/-]{12,}=*))",
    R"([a-z]{2,8}://[\w.%-]*:([^\s/@"'\\$]+)@)",
    R"(PRIVATE KEY-----((?:(?:\s|\\[nrt]|\d+\xE2\x86\x92)+[\w+/=]+)+))",
};

// Kernels are full of TILING_KEY and num_tokens, so the names are few, and the value must look like a secret too.
constexpr const char* kSecretName =
    R"((?:(?i:(?:api|access|secret|private|auth|refresh|session)[_-]?(?:key|token)|secret|passw(?:or)?d)|_TOKEN|["']token\\?["']|[?&]token))";
constexpr const char* kAssignment =
    R"((?:\\?["'])?( *[:=] *| +)(\\?["'])?([^\s"'\\,;&<>(){}\[\]$`\x80-\xff]{6,})([(\[;,)]?))";

RE2::Options bytewise() {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);
  return options;
}

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool is_name_letter(char letter) {
  return is_word_letter(letter) || letter == '-' || letter == '.';
}

/// `replace` is given the groups of each match. It returns the part that is a secret, or an empty one.
template <typename Choose>
size_t black_out(std::string& text, const RE2& pattern, const Choose& choose) {
  std::string out;
  size_t copied = 0;
  size_t count = 0;
  std::array<re2::StringPiece, 5> groups;
  for (size_t at = 0; pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), groups.size());) {
    const re2::StringPiece secret = choose(groups);
    at = secret.empty() ? groups[0].data() - text.data() + 1 : secret.data() + secret.size() - text.data();
    if (secret.empty()) continue;
    out.append(text, copied, secret.data() - text.data() - copied).append(kRedacted);
    copied = at;
    ++count;
  }
  if (count > 0) text = out.append(text, copied);
  return count;
}

bool looks_assigned(const std::string& sign, bool is_quoted, const std::string& value) {
  static const RE2 kHarmless(
      R"([\d.eE+-]+|0[xX][\da-fA-F]+[uUlL]*|[A-Z]+(?:_[A-Z0-9]+)+|[/~*].*|(?:self|args|os|config)\..*)");
  static const RE2 kRandom(R"(\d.*[A-Za-z]|[A-Za-z].*\d)");
  if (RE2::FullMatch(value, kHarmless)) return false;
  const bool is_random = value.size() >= kShortestSecret && RE2::PartialMatch(value, kRandom);
  if (base::trim(sign).empty()) return is_random && value.size() >= 2 * kShortestSecret;
  return is_quoted || is_random || (sign == "=" && value.size() >= kShortestSecret);
}

size_t black_out_by_form(std::string& text) {
  static const RE2 kAssigned(std::string(kSecretName) + kAssignment, bytewise());
  static const std::deque<RE2> kForms = [] {
    std::deque<RE2> forms;
    for (const char* form : kSecretForms) forms.emplace_back(form, bytewise());
    return forms;
  }();
  // One pass clears nearly all text.
  static const RE2 kAny(base::join({kSecretForms.begin(), kSecretForms.end()}, "|") + '|' + kAssigned.pattern(),
                        bytewise());
  if (!RE2::PartialMatch(text, kAny)) return 0;
  size_t count = 0;
  for (const RE2& form : kForms) {
    count += black_out(text, form, [&](const auto& groups) {
      const bool is_whole = groups[0].data() != groups[1].data() || starts_a_word(text, groups[0].data() - text.data());
      return is_whole ? groups[1] : re2::StringPiece();
    });
  }
  return count + black_out(text, kAssigned, [](const auto& groups) {
           // A name in a statement, such as `MAX_TOKEN = tile2Size;`, or one that is called or indexed.
           const bool is_code =
               groups[2].empty() && !groups[4].empty() && (groups[1] == " = " || groups[4] == "(" || groups[4] == "[");
           const bool is_secret =
               !is_code && looks_assigned(std::string(groups[1]), !groups[2].empty(), std::string(groups[3]));
           return is_secret ? groups[3] : re2::StringPiece();
         });
}

/// `length_at` says how much of the text to replace where `mark` stands, or 0.
template <typename Length>
void replace_at(std::string& text, std::string_view mark, std::string_view replacement, const Length& length_at) {
  std::string out;
  size_t copied = 0;
  for (size_t at = 0; const void* found = ::memmem(&text[at], text.size() - at, mark.data(), mark.size());) {
    at = static_cast<const char*>(found) - text.data();
    const size_t length = length_at(at);
    if (length > 0) out.append(text, copied, at - copied).append(replacement);
    at += std::max<size_t>(length, 1);
    if (length > 0) copied = at;
  }
  if (copied > 0) text = out.append(text, copied);
}

void replace_home(std::string& text, std::string_view home) {
  replace_at(text, home, kNobodysHome,
             [&](size_t at) { return starts_a_path(text, at, home.size()) ? home.size() : 0; });
}

void replace_users(std::string& text) {
  const auto with_name = [&](size_t at, size_t size, bool (*belongs)(char)) -> size_t {
    size_t end = at + size;
    if (end == text.size() || !is_word_letter(text[end])) return 0;
    while (end < text.size() && belongs(text[end])) ++end;
    while (text[end - 1] == '.') --end;
    return end - at;
  };
  replace_at(text, "/home/", kNobodysHome, [&](size_t at) {
    // An attempt's folder, such as 3_Add.7, has a home/ that is nobody's.
    const size_t dot = at == 0 ? std::string::npos : text.find_last_not_of("0123456789", at - 1);
    return dot != std::string::npos && dot + 1 < at && text[dot] == '.' ? 0 : with_name(at, 6, is_name_letter);
  });
  // Claude Code names a project's folder after its path.
  replace_at(text, "/-home-", "/-home-user", [&](size_t at) { return with_name(at, 7, is_word_letter); });
  if (!base::contains(text, "Users")) return;
  for (const std::string mark : {"/Users/", R"(\Users\)", R"(\Users\\)"})
    replace_at(text, mark, mark + "user", [&](size_t at) { return with_name(at, mark.size(), is_name_letter); });
}

}  // namespace

bool starts_a_word(std::string_view text, size_t at) {
  return at == 0 || !is_word_letter(text[at - 1]) || (at > 1 && text[at - 2] == '\\');
}

bool starts_a_path(std::string_view text, size_t at, size_t size) {
  const std::string_view before = text.substr(0, at);
  const std::string_view after = text.substr(at + size);
  const bool is_after_a_flag = before.ends_with("-I") || before.ends_with("-L");
  const bool goes_on =
      !after.empty() && is_name_letter(after[0]) && (after[0] != '.' || (after.size() > 1 && is_word_letter(after[1])));
  return (is_after_a_flag || (starts_a_word(text, at) && !before.ends_with('.') && !before.ends_with('}'))) && !goes_on;
}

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
  for (const std::string& secret : secrets_) {
    replace_at(text, secret, kRedacted, [&](size_t) { return ++count, secret.size(); });
  }
  count += black_out_by_form(text);
  if (!home_.empty()) replace_home(text, home_);
  replace_home(text, "/root");
  replace_users(text);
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
