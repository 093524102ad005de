#pragma once

#include "agents/providers/provider.hpp"
#include "daemon/export/export_job.hpp"

namespace opsmith::daemon {

/// Cuts at headings, then between paragraphs, and never inside a code block that fits. Scraps are joined.
std::vector<std::string> passages_of(const std::string& document);

/// Has the provider's model write questions and answers on each passage of the Markdown, reStructuredText and text
/// files under `folder`. Its replies are kept in `cache`, so that none is paid for twice.
std::vector<DocumentRow> question_documents(const fs::path& folder, const agents::Provider& provider, int jobs,
                                            const fs::path& cache, ExportJob& job);

}  // namespace opsmith::daemon
