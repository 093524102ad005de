#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opsmith::base {

/// Edits a text as a terminal shows it: colour codes, which `grep --color` puts even inside a word, are set aside
/// until the end. The text may be JSON, with `\n` for a line's end and `\u001b` for an escape.
class TextRewriter {
 public:
  explicit TextRewriter(std::string text);

  /// Without the codes, and as of the last `apply`.
  const std::string& text() const { return text_; }
  bool starts_a_word(size_t at) const;
  /// Whether the `size` bytes there are whole names at the start of an absolute path.
  bool starts_a_path(size_t at, size_t size) const;

  /// Call from left to right, without overlap, and then `apply`.
  void replace(size_t at, size_t size, std::string_view with);
  void apply();

  /// With the codes put back. Those from inside a replaced part follow its replacement.
  std::string finish() &&;

 private:
  struct Code {
    size_t at = 0;
    std::string bytes;
  };
  struct Edit {
    size_t at = 0;
    size_t size = 0;
    std::string with;
  };

  std::string text_;
  std::vector<Code> codes_;
  std::vector<Edit> edits_;
};

}  // namespace opsmith::base
