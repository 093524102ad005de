#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "skills/diagnosis/pattern.hpp"

namespace opsmith::skills {

/// One file of the library. `knowledge/case.schema.json` describes the fields.
struct KnownFailure {
  std::string id, kind, status, title, symptom, cause, fix;
  std::vector<std::string> phases, keywords;
  std::vector<Pattern> signs;
  /// Where it came from, if from a campaign: the operator's name without its number, and a digest of its source.
  std::string origin_name, origin_digest;
  std::string diff;
  /// Lines that make the failure happen, the same lines mended, and the frame that they go in: "kernel" or "host".
  std::string wrong, right, frame;
  fs::path file;
  std::string topic;  ///< Its folder, such as "ascendc/kernel".

  /// Whether it was drafted from an agent's work, so that its symptom and diff are nobody's advice.
  bool is_learned() const { return !diff.empty(); }
};

/// The `.yaml` files under some folders, read afresh each time: there is no index.
class Library {
 public:
  static constexpr size_t kMostCases = 5'000;

  /// A folder need not exist. A file that is not a valid case is left out, and listed among the faults.
  Library(const fs::path& schema, const std::vector<fs::path>& folders);

  const std::vector<KnownFailure>& cases() const { return cases_; }
  const std::vector<std::string>& faults() const { return faults_; }
  const KnownFailure* find(const std::string& id) const;

 private:
  std::vector<KnownFailure> cases_;
  std::vector<std::string> faults_;
};

/// Throws with all that is wrong with it.
KnownFailure parse_case(const nlohmann::json& fields, const nlohmann::json& schema);

}  // namespace opsmith::skills
