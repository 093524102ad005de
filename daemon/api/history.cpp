#include "daemon/api/history.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "daemon/api/tar.hpp"
#include "daemon/store/round_verdict.hpp"
#include "sandbox/candidates/solution.hpp"
#include "sandbox/candidates/triton_files.hpp"

namespace opsmith::daemon {
namespace {

const Json& row_named(const Catalog::Entry& entry, const std::string& name) {
  for (const Json& row : entry.overview->rows) {
    if (row.at("name") == name) return row;
  }
  throw NotFound("the campaign has no operator {}", base::headline(name));
}

std::pair<StoredOperator, sandbox::Candidate> best_candidate(const Catalog::Entry& entry, const std::string& name) {
  row_named(entry, name);
  Store store(store_folder_of(entry), Store::ReadOnly());
  StoredOperator op = store.find(name);
  sandbox::Candidate files =
      op.result ? store.candidate(op.result->attempt, op.result->best_round) : sandbox::Candidate();
  if (sandbox::model_file_of(files).empty()) throw NotFound("{} has no candidate", base::headline(name));
  return {std::move(op), std::move(files)};
}

}  // namespace

fs::path store_folder_of(const Catalog::Entry& entry) {
  fs::path folder = Plan{.output = entry.output()}.store_folder();
  if (!fs::exists(Store::file_in(folder))) throw NotFound("{} has no store", entry.output().native());
  return folder;
}

Json operator_history(const Catalog::Entry& entry, const std::string& name) {
  Json op = row_named(entry, name);
  Store store(store_folder_of(entry), Store::ReadOnly());
  const std::optional<Result> result = store.find(name).result;
  op["verdict"] = result ? Json(to_json(result->verdict)) : Json();
  op["has_solution"] = result && !sandbox::model_file_of(store.candidate(result->attempt, result->best_round)).empty();
  op["best_attempt"] = result ? Json(result->attempt) : Json();
  Json& attempts = op["attempts"] = Json::array();
  for (const StoredAttempt& attempt : store.attempts_of(name)) {
    Json rounds = Json::array();
    for (const auto& [number, verdict, agent_end, ended_ms] : attempt.rounds)
      rounds.push_back({{"number", number},
                        {"verdict", round_verdict_json(verdict)},
                        {"agent_end", agent_end},
                        {"ended_ms", ended_ms}});
    attempts.push_back({{"id", attempt.id},
                        {"sample", attempt.sample},
                        {"state", attempt.state},
                        {"model", attempt.origin.model},
                        {"backend", attempt.origin.backend},
                        {"best_round", attempt.best_round},
                        {"rounds", std::move(rounds)}});
  }
  return op;
}

std::string best_folder(const Catalog::Entry& entry, const std::string& name) {
  const auto [op, files] = best_candidate(entry, name);
  return tar_of(op.own_name(), files);
}

std::string best_solution(const Catalog::Entry& entry, const std::string& name) {
  const auto [op, files] = best_candidate(entry, name);
  const sandbox::Verdict& verdict = op.result->verdict;
  return sandbox::solution_json(files, op.own_name(),
                                fmt::format("{} (backend: {})", name_of(verdict.status), verdict.backend));
}

Json round_sources(const Catalog::Entry& entry, int64_t attempt, int round) {
  return {{"sources", Store(store_folder_of(entry), Store::ReadOnly()).candidate(attempt, round)}};
}

}  // namespace opsmith::daemon
