#include "skills/diagnosis/pattern.hpp"

#include <re2/re2.h>

#include "base/error.hpp"

namespace opsmith::skills {

Pattern::Pattern(const std::string& text) {
  if (text.empty()) return;
  RE2::Options options;
  options.set_log_errors(false);
  compiled_ = std::make_shared<RE2>(text, options);
  if (!compiled_->ok()) throw base::Error("the pattern '{}' is not valid: {}", text, compiled_->error());
}

bool Pattern::is_in(std::string_view text) const {
  return compiled_ && RE2::PartialMatch(text, *compiled_);
}

std::vector<std::string> Pattern::find_all(std::string_view text) const {
  std::vector<std::string> found;
  re2::StringPiece rest(text);
  for (std::string group; compiled_ && RE2::FindAndConsume(&rest, *compiled_, &group) && !group.empty();)
    found.push_back(group);
  return found;
}

std::string Pattern::replace_in(std::string text, const char* with) const {
  if (compiled_) RE2::GlobalReplace(&text, *compiled_, with);
  return text;
}

const std::string& Pattern::text() const {
  static const std::string kNone;
  return compiled_ ? compiled_->pattern() : kNone;
}

}  // namespace opsmith::skills
