#pragma once

#include <map>
#include <string>
#include <vector>

#include "skills/diagnosis/diagnosis.hpp"

namespace opsmith::skills {

/// The operator that a failure belongs to, if any.
struct OperatorIdentity {
  std::string name;
  std::string digest;

  /// Whether that case came from this operator, under this name or another.
  bool owns(const KnownFailure& entry) const;
};

struct UsageCounts {
  int64_t shown = 0;
  int64_t helped = 0;  ///< How often the error then went away.
};

/// What a person says of a failure. With the id of a case, they confirm that one.
struct Resolution {
  std::string fix, cause, title, case_id;
};

/// All that diagnosis writes, as files in the home that only their owner can read. Any number of processes may share
/// it.
class DiagnosisStore {
 public:
  explicit DiagnosisStore(KnowledgePaths knowledge) : knowledge_(std::move(knowledge)) {}

  /// Leaves a summary, in place of today's open one of the same failure from the same source, and returns its id.
  std::string summarise(const Diagnosis& diagnosis, const std::string& source,
                        const OperatorIdentity& origin = {}) const;
  /// Newest first.
  std::vector<std::string> summary_ids() const;
  /// Null if there is none.
  nlohmann::json summary(const std::string& id) const;
  /// Returns the id of the case that now holds the fix.
  std::string close(const std::string& id, const Resolution& resolution) const;
  /// Closes a summary whose error went away on the way to a pass, and drafts a case if there is a diff to show.
  void learn(const std::string& id, const std::string& diff) const;

  /// Checks the fields, and returns the new file. Throws if the id is taken.
  fs::path add_case(const nlohmann::json& fields, const std::string& topic) const;

  void count_shown(const std::vector<std::string>& ids) const;
  /// An unverified case that helped becomes verified, unless `origin` owns it.
  void count_helped(const std::vector<KnownFailure>& cases, const OperatorIdentity& origin) const;
  std::map<std::string, UsageCounts> usage_counts() const;

 private:
  base::FileLock lock() const;
  fs::path summary_file(const std::string& id) const;
  void add_to_counts(const std::vector<std::string>& ids, const char* column) const;

  KnowledgePaths knowledge_;
};

}  // namespace opsmith::skills
