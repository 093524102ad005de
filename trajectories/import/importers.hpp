#pragma once

#include <functional>

#include "trajectories/recording/recording.hpp"

namespace opsmith::trajectories {

/// Told of each session, and whether it was new.
using OnSession = std::function<void(const ImportedSession&, bool is_new)>;
using OnWarning = std::function<void(const std::string&)>;

/// The session of a Claude Code transcript; empty if the file is none.
std::string session_of_transcript(const fs::path& file);
/// One session's files: its own transcript, and those of its sub-agents.
void import_transcripts(const std::string& session_id, const std::vector<fs::path>& files, Recording& recording,
                        const OnSession& on_session, const OnWarning& on_warning);

bool is_sqlite_file(const fs::path& file);
/// Every session in a database of the old proxy's.
void import_proxy_database(const fs::path& file, Recording& recording, const OnSession& on_session,
                           const OnWarning& on_warning);

/// Also takes the half of a surrogate pair that is left where JavaScript cut a string.
Json parse_foreign_json(std::string_view text, const std::string& what);
/// Notes the operator that a main agent's messages name, unless one is known.
void name_after_task(ImportedSession& session, const Json& messages);

/// How the message begins that Claude Code starts from after a compaction.
inline constexpr std::string_view kContinued = "This session is being continued from a previous conversation";

}  // namespace opsmith::trajectories
