#include "daemon/campaign/id_list.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

/// Undoes what a Chinese input method or a word processor does to digits, commas and dashes.
std::string to_ascii(std::string_view typed) {
  std::string text(base::trim(typed));
  for (const char* comma : {"，", "、", ";", "；"}) text = base::replace_all(text, comma, ",");
  for (const char* dash : {"－", "–", "—", "−", "~", "～"}) text = base::replace_all(text, dash, "-");
  for (const char* space : {"\u3000", "\u00a0"}) text = base::replace_all(text, space, " ");
  constexpr std::string_view kWideDigits = "０１２３４５６７８９";
  for (size_t digit = 0; digit < 10; ++digit) {
    text = base::replace_all(text, kWideDigits.substr(3 * digit, 3), std::to_string(digit));
  }
  return text;
}

}  // namespace

IdList IdList::parse(std::string_view typed, std::string_view flag) {
  static const RE2 kSpacedDash(R"(\s*-\s*)");
  static const RE2 kSpace(R"(\s+)");
  static const RE2 kItem(R"(0*(\d{1,9})(?:-0*(\d{1,9}))?)");
  std::string text = to_ascii(typed);
  RE2::GlobalReplace(&text, kSpacedDash, "-");
  RE2::GlobalReplace(&text, kSpace, ",");

  IdList list;
  for (const std::string& item : base::split(text, ',')) {
    if (item.empty()) continue;
    int first = 0;
    std::string last;
    if (!RE2::FullMatch(item, kItem, &first, &last)) {
      throw base::Error("{}: '{}' is not an id or a range of ids; write numbers like {}", flag,
                        base::headline(item, 40), flag == "--range" ? "1-30" : "0,2,5-7");
    }
    const Range range{first, last.empty() ? first : std::stoi(last)};
    if (range.last < first) throw base::Error("{}: {} runs backwards; write {}-{}", flag, item, range.last, first);
    list.add(range);
  }
  if (list.ranges_.empty()) throw base::Error("{} is empty; give at least one id, such as 1", flag);
  return list;
}

void IdList::add(Range range) {
  const auto first = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](const Range& other) { return other.last + 1 < range.first; });
  auto last = first;
  for (; last != ranges_.end() && last->first <= range.last + 1; ++last) {
    range = {std::min(range.first, last->first), std::max(range.last, last->last)};
  }
  ranges_.insert(ranges_.erase(first, last), range);
}

bool IdList::contains(int id) const {
  return std::any_of(ranges_.begin(), ranges_.end(),
                     [&](const Range& range) { return range.first <= id && id <= range.last; });
}

size_t IdList::size() const {
  size_t count = 0;
  for (const Range& range : ranges_) count += static_cast<size_t>(range.last - range.first) + 1;
  return count;
}

std::vector<int> IdList::expand() const {
  std::vector<int> ids;
  for (const Range& range : ranges_) {
    for (int id = range.first; id <= range.last; ++id) ids.push_back(id);
  }
  return ids;
}

IdList IdList::without(const std::vector<int>& ascending_ids) const {
  IdList rest;
  auto id = ascending_ids.begin();
  for (Range range : ranges_) {
    for (; id != ascending_ids.end() && *id <= range.last; ++id) {
      if (*id > range.first) rest.ranges_.push_back({range.first, *id - 1});
      range.first = std::max(range.first, *id + 1);
    }
    if (range.first <= range.last) rest.ranges_.push_back(range);
  }
  return rest;
}

std::string IdList::to_string() const {
  std::vector<std::string> parts;
  parts.reserve(ranges_.size());
  for (const auto& [first, last] : ranges_) {
    parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return base::join(parts, ",");
}

int parse_number(std::string_view text, std::string_view flag, int least, int most) {
  int number = 0;
  if (!RE2::FullMatch(to_ascii(text), R"(0*(\d{1,9}))", &number) || number < least || number > most) {
    throw base::Error("{}: '{}' will not do; give a whole number from {} to {}", flag, base::headline(text, 40), least,
                      most);
  }
  return number;
}

}  // namespace opsmith::daemon
