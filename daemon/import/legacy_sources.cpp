#include "daemon/import/legacy_sources.hpp"

#include <sys/stat.h>

#include <re2/re2.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/store/store_losses.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "trajectories/datasets/dataset_folder.hpp"

namespace opsmith::daemon {

std::vector<fs::path> operator_folders(const fs::path& output) {
  static const RE2 kNumbered(R"(\d+_.+)");
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(output)) {
    if (entry.is_directory() && RE2::FullMatch(entry.path().filename().native(), kNumbered)) folders.push_back(entry);
  }
  std::ranges::sort(folders);
  return folders;
}

void LegacySources::add(const fs::path& source) {
  if (!fs::exists(source)) throw base::Error("{} does not exist", source.native());
  if (trajectories::is_output_folder(source))
    throw base::Error("{} is opsmith's own output, which needs no import; see opsmith export", source.native());
  if (fs::is_directory(source)) {
    if (add_folder(source)) return;
    throw base::Error(
        "{} has no transcript of Claude Code's, no database of the old proxy's and no operator's folder, such as "
        "3_Add/",
        source.native());
  }
  if (!add_file(source)) {
    throw base::Error(
        "{} is neither a transcript from Claude Code's projects/ folder nor a database of the old proxy's; "
        "a training set's files go to opsmith export",
        source.native());
  }
  if (const fs::path sub_agents = fs::path(source).replace_extension() / "subagents"; fs::is_directory(sub_agents))
    add_folder(sub_agents);
}

bool LegacySources::add_file(const fs::path& file) {
  if (!fs::is_regular_file(file)) return false;
  if (trajectories::is_sqlite_file(file)) {
    databases.insert(file);
    return true;
  }
  const std::string session = trajectories::session_of_transcript(file);
  if (!session.empty()) transcripts[session].insert(file);
  return !session.empty();
}

bool LegacySources::add_folder(const fs::path& folder) {
  const std::vector<fs::path> operators = operator_folders(folder);
  const auto has_a_candidate = [](const fs::path& op) {
    return fs::exists(op / sandbox::kModelFile) || fs::exists(op / "kernel");
  };
  bool has_any = fs::exists(folder / "batch_report.md") || std::ranges::any_of(operators, has_a_candidate);
  if (has_any) outputs.insert(folder);
  const bool is_an_output = has_any;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string ending = base::lower_case(entry.path().extension());
    if (entry.path().filename().native().starts_with("._")) continue;
    if (!entry.is_directory()) {
      has_any |= (ending == ".jsonl" || ending == ".db") && add_file(entry);
    } else if (!entry.is_symlink() && !trajectories::is_output_folder(entry) && entry.path().filename() != ".opsmith" &&
               !(is_an_output && std::ranges::binary_search(operators, entry.path()))) {
      has_any |= add_folder(entry);
    }
  }
  return has_any;
}

std::vector<std::string> LegacySources::import_conversations(const fs::path& output,
                                                             const trajectories::OnSession& on_session,
                                                             const trajectories::OnWarning& on_warning) const {
  const fs::path store = Plan{.output = output}.store_folder();
  fs::create_directories(output);
  if (::mkdir(store.c_str(), 0700) != 0 && errno != EEXIST) base::throw_errno("make", store.native());
  trajectories::Recording recording(store / kRecordingFile);
  std::vector<std::string> failures;
  const auto go_on_after = [&](const auto& step) {
    try {
      step();
    } catch (const base::Error& failure) {
      failures.emplace_back(failure.what());
    }
  };
  for (const fs::path& file : databases)
    go_on_after([&] { trajectories::import_proxy_database(file, recording, on_session, on_warning); });
  for (const auto& session : transcripts) {
    const std::vector<fs::path> files(session.second.begin(), session.second.end());
    go_on_after([&] { trajectories::import_transcripts(session.first, files, recording, on_session, on_warning); });
  }
  return failures;
}

}  // namespace opsmith::daemon
