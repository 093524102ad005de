#pragma once

#include <optional>

#include "base/json.hpp"
#include "sandbox/candidates/candidate.hpp"

namespace opsmith::daemon {

/// A candidate that a caller wants a reward for.
struct JudgementRequest {
  std::string id;  ///< The caller's, or empty.
  std::string op;  ///< Such as "level1/3_Add".
  std::string group;
  sandbox::Language language = sandbox::Language::ascendc;
  sandbox::Candidate files;  ///< As given, or as found in a completion. A completion's paths may be unusable.

  /// Reads the body of a POST. Throws an Error that names what is wrong with it.
  static JudgementRequest parse(const Json& body);
  /// The same for requests that differ only in their ids, or in the words around a completion's files.
  std::string digest() const;
};

/// Why these files cannot be written to a folder, if they cannot.
std::optional<std::string> find_unusable_path(const sandbox::Candidate& files);

}  // namespace opsmith::daemon
