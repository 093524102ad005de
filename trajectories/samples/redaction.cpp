#include "trajectories/samples/redaction.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/secrets.hpp"
#include "base/text.hpp"

namespace opsmith::trajectories {
namespace {

using base::TextRewriter;

constexpr std::string_view kNobodysHome = "/home/user";

/// `length_at` says how much of the text to replace where `mark` stands, or 0.
template <typename Length>
void replace_at(TextRewriter& rewriter, std::string_view mark, std::string_view replacement, const Length& length_at) {
  const std::string& text = rewriter.text();
  for (size_t at = 0; (at = text.find(mark, at)) != std::string::npos;) {
    const size_t length = length_at(at);
    if (length > 0) rewriter.replace(at, length, replacement);
    at += std::max<size_t>(length, 1);
  }
  rewriter.apply();
}

void replace_home(TextRewriter& rewriter, std::string_view home) {
  replace_at(rewriter, home, kNobodysHome,
             [&](size_t at) { return rewriter.starts_a_path(at, home.size()) ? home.size() : 0; });
}

/// Chinese prose follows a path without a space, so a name mixes scripts only briefly, and before a slash.
std::string pattern_of_a_user() {
  const std::string latin = R"((?:[\w\p{Latin}]|\\u0(?:0[c-fC-F]|[12][[:xdigit:]])[[:xdigit:]]))";
  const std::string other =
      R"((?:[\pL\pM]|\\u(?:(?:0[3-9]|[4-9a-cA-C][[:xdigit:]])[[:xdigit:]]|30[4-9a-fA-F])[[:xdigit:]]))";
  return R"(\w[\w.-]*)" + other + R"({1,4}[\w.-]*/|)" + latin + "(?:" + latin + "|[.-])*|" + other + "(?:" + other +
         R"(|[\w.-])*)";
}

void replace_users(TextRewriter& rewriter) {
  static const RE2 kUser(pattern_of_a_user());
  static const RE2 kWord(R"(\w+)");
  const std::string& text = rewriter.text();
  const auto with_name = [&](size_t at, size_t size, const RE2& pattern) -> size_t {
    re2::StringPiece name;
    if (!pattern.Match(text, at + size, text.size(), RE2::ANCHOR_START, &name, 1)) return 0;
    return text.find_last_not_of("./", at + size + name.size() - 1) + 1 - at;
  };
  replace_at(rewriter, "/home/", kNobodysHome, [&](size_t at) {
    // An attempt's folder, such as 3_Add.7, has a home/ that is nobody's.
    const size_t dot = at == 0 ? std::string::npos : text.find_last_not_of("0123456789", at - 1);
    return dot != std::string::npos && dot + 1 < at && text[dot] == '.' ? 0 : with_name(at, 6, kUser);
  });
  // Claude Code names a project's folder after its path.
  replace_at(rewriter, "/-home-", "/-home-user", [&](size_t at) { return with_name(at, 7, kWord); });
  if (!base::contains(text, "Users")) return;
  for (const std::string mark : {"/Users/", R"(\Users\)", R"(\Users\\)"}) {
    replace_at(rewriter, mark, mark + "user", [&](size_t at) {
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
  // A number would also stand in honest text.
  static const RE2 kDistinct(R"([^\s"\\]*[A-Za-z][^\s"\\]*)");
  if (secret.size() >= base::kShortestSecret && RE2::FullMatch(secret, kDistinct)) secrets_.push_back(secret);
}

size_t Redactor::redact(std::string& text) const {
  size_t count = 0;
  TextRewriter rewriter(std::move(text));
  for (const std::string& secret : secrets_) {
    replace_at(rewriter, secret, base::kRedacted, [&](size_t) { return ++count, secret.size(); });
  }
  count += base::redact_secrets(rewriter);
  if (!home_.empty()) replace_home(rewriter, home_);
  replace_home(rewriter, "/root");
  replace_users(rewriter);
  text = std::move(rewriter).finish();
  return count;
}

size_t Redactor::redact(TrainingSample& sample) const {
  size_t count = redact(sample.tools);
  for (Message& message : sample.messages) {
    count += redact(message.content);
    for (ToolCall& call : message.calls) count += redact(call.arguments);
  }
  return count;
}

}  // namespace opsmith::trajectories
