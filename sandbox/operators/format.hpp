#pragma once

#include <optional>
#include <set>

#include "base/json.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::sandbox {

/// One way in which a benchmark stores its operators. Each has a file here, and a row in the table in operator.cpp.
class OperatorFormat {
 public:
  virtual ~OperatorFormat() = default;

  /// Whether an operator with this `Operator::file` is of this format.
  virtual bool owns(const fs::path& file) const = 0;
  /// The operator at a path that the user named, if it is of this format.
  virtual std::optional<Operator> open(const fs::path& path) const = 0;
  /// The same for an entry of a level's folder. A faulty operator is listed too, and reported when it is run.
  virtual std::optional<Operator> list(const fs::path& entry) const = 0;

  /// The reference as Python with a class `Model`, for the agent.
  virtual std::string as_python(const Operator& op) const = 0;
  /// Whether the agent may read this file or folder, which lies beside the operator.
  virtual bool is_document(const Operator& op, const fs::path& path) const = 0;
  /// Files among those that would give the answer away.
  virtual std::set<fs::path> solution_files(const Operator& /*op*/) const { return {}; }

  /// What the reference may import or read beside its own files.
  virtual std::vector<fs::path> sibling_files(const Operator& /*op*/) const { return {}; }
  /// Files of input tensors, by the names that its cases give them. Missing ones are left out.
  virtual std::map<std::string, fs::path> data_files(const Operator& /*op*/) const { return {}; }
  /// What the Python worker needs to load the reference, beyond the cases.
  virtual Json describe_for_worker(const Operator& op) const = 0;
};

const OperatorFormat& python_format();
const OperatorFormat& definition_format();

/// The number that starts a name such as "3_Add".
std::optional<int> id_in(const std::string& name);
/// Absolute, with its own name kept if it is a link.
fs::path in_real_folder(const fs::path& file);

}  // namespace opsmith::sandbox
