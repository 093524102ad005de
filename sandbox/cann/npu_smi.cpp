#include "sandbox/cann/npu_smi.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <map>
#include <optional>
#include <utility>

#include "base/text.hpp"

namespace opsmith::sandbox {

std::vector<ChipStatus> parse_npu_smi(std::string_view output) {
  // Widths change between versions, so rows are told apart by what their cells hold.
  static const RE2 kCardRow(R"(^\|\s*(\d{1,9})[\s|]+([^|]*[A-Za-z][^|]*?)\s*\|\s*([A-Za-z]+)\s*\|)");
  static const RE2 kChipRow(R"(^\|\s*(\d{1,9})(?:[\s|]+(\d{1,9}))?[\s|]*\|\s*(?:[0-9A-Fa-f]{4}:|NA))");
  static const RE2 kProcessRow(R"(^\|\s*(\d{1,9})\s+(\d{1,9})\s*\|\s*(\d+)\s*\|\s*([^|]*?)\s*\|)");

  std::vector<ChipStatus> chips;
  std::map<std::pair<int, int>, size_t> chip_on_card;
  std::optional<ChipStatus> card_row;
  int card = 0;
  for (const std::string& raw_line : base::split(base::printable(output), '\n')) {
    const std::string line(base::trim(raw_line));
    int chip = 0;
    std::string first;
    std::string second;
    if (card_row && RE2::PartialMatch(line, kChipRow, &chip, &first)) {
      card_row->physical_id = first.empty() ? card : std::stoi(first);
      chip_on_card[{card, chip}] = chips.size();
      chips.push_back(*std::exchange(card_row, std::nullopt));
    } else if (RE2::PartialMatch(line, kCardRow, &card, &first, &second)) {
      card_row = {.name = first, .health = second};
    } else if (RE2::PartialMatch(line, kProcessRow, &card, &chip, &first, &second) &&
               chip_on_card.contains({card, chip})) {
      chips[chip_on_card[{card, chip}]].processes.push_back(fmt::format("{} (pid {})", second, first));
    }
  }
  return chips;
}

}  // namespace opsmith::sandbox
