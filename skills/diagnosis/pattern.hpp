#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace opsmith::skills {

/// A regular expression of a rule or a case, in RE2's syntax. One that was made from no text matches nothing.
class Pattern {
 public:
  Pattern() = default;
  /// Throws if it is not valid.
  explicit Pattern(const std::string& text);

  bool is_in(std::string_view text) const;
  /// The first group of each match.
  std::vector<std::string> find_all(std::string_view text) const;
  std::string replace_in(std::string text, const char* with = "") const;
  const std::string& text() const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace opsmith::skills
