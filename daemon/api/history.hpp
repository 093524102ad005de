#pragma once

#include "daemon/api/catalog.hpp"

namespace opsmith::daemon {

struct Paging {
  size_t offset = 0;
  size_t limit = 0;

  size_t end(size_t total) const { return std::min(total, offset + limit); }
};

// What a campaign's store holds, read through connections of their own. Each throws NotFound.

fs::path store_folder_of(const Catalog::Entry& entry);
/// Its row, its verdict, and each attempt with the verdicts of its rounds.
Json operator_history(const Catalog::Entry& entry, const std::string& name);
/// The best candidate's solution.json.
std::string best_solution(const Catalog::Entry& entry, const std::string& name);
/// The same candidate's folder, as a tar archive.
std::string best_folder(const Catalog::Entry& entry, const std::string& name);
Json round_sources(const Catalog::Entry& entry, int64_t attempt, int round);

}  // namespace opsmith::daemon
