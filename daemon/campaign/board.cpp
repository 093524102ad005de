#include "daemon/campaign/board.hpp"

#include "base/time.hpp"

namespace opsmith::daemon {

std::string OperatorRow::status() const {
  return is_settled() ? name_of(result->verdict.status) : running ? "RUNNING" : "PENDING";
}

int64_t OperatorRow::seconds() const {
  return (is_settled() ? result->ended_ms - result->started_ms
          : running    ? base::now_ms() - running_since_ms
                       : 0) /
         1000;
}

Tally Board::tally(bool selected_only) const {
  Tally tally;
  for (const OperatorRow& row : operators) {
    if (selected_only && !row.selected) continue;
    ++tally.total;
    if (row.is_settled()) {
      ++(row.result->verdict.passed() ? tally.passed : tally.failed);
    } else {
      ++(row.running ? tally.running : tally.pending);
    }
  }
  return tally;
}

}  // namespace opsmith::daemon
