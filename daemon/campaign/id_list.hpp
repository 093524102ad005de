#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opsmith::daemon {

/// A set of ids, kept as sorted ranges so that "1-999999999" costs nothing.
class IdList {
 public:
  struct Range {
    int first;
    int last;
    bool operator==(const Range&) const = default;
  };

  /// Reads what people type: `1-3,5`, `3, 7`, `3 7`, `2,4,`, `03`, `3，7`. Throws an Error that names `flag`.
  static IdList parse(std::string_view text, std::string_view flag);

  void add(Range range);
  bool contains(int id) const;
  size_t size() const;
  const std::vector<Range>& ranges() const { return ranges_; }
  std::vector<int> expand() const;
  IdList without(const std::vector<int>& ascending_ids) const;
  /// For example "1-3,5".
  std::string to_string() const;

 private:
  std::vector<Range> ranges_;
};

/// Reads one whole number in [least, most], as forgivingly as an id. Throws an Error that names `flag`.
int parse_number(std::string_view text, std::string_view flag, int least, int most);

}  // namespace opsmith::daemon
