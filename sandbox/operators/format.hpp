#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/json.hpp"
#include "sandbox/operators/benchmark.hpp"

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
  /// Throws an Error with the cause if the entry was meant as an operator, and cannot even be listed.
  virtual std::optional<Operator> list(const fs::path& entry) const = 0;
  /// The level that an operator at this entry would be in. By default it is the folder around it, such as `level1`.
  virtual std::optional<Level> level_of(const fs::path& entry) const;
  /// Where its levels lie in a checkout of the benchmark, relative to the top, unless they lie there.
  virtual std::vector<fs::path> places_in_a_checkout() const { return {}; }
  /// Whether an operator's entry is the folder that holds its `file`, and not that file.
  virtual bool has_own_folder() const { return false; }

  /// One JSON value for each case. By default they are those of `case_file`, if that exists.
  virtual std::vector<CaseLine> case_lines(const Operator& op) const;
  /// Some of those as the content of a file of cases, for the agent.
  virtual std::string cases_as_text(const Operator& op, const std::vector<CaseLine>& lines) const;
  /// Whether those are all its cases, and are npu-kernelbench's workloads. Otherwise only the worker can count them.
  virtual bool has_workloads() const { return false; }
  /// What traces call it.
  virtual std::string title(const Operator& op) const { return op.name; }
  /// Where the benchmark itself keeps a solution for it. Empty if it keeps none.
  virtual fs::path own_solution(const Operator& /*op*/) const { return {}; }

  /// The reference as Python with a class `Model`, for the agent.
  virtual std::string as_python(const Operator& op) const = 0;
  /// Whether the agent may read this file or folder, which lies beside the operator.
  virtual bool is_document(const Operator& op, const fs::path& path) const = 0;
  /// Files among those that would give the answer away.
  virtual std::set<fs::path> solution_files(const Operator& /*op*/) const { return {}; }

  /// What defines it beside its `file` and its `case_file`.
  virtual std::vector<fs::path> further_files(const Operator& /*op*/) const { return {}; }
  /// What the reference may import or read beside its own files.
  virtual std::vector<fs::path> sibling_files(const Operator& /*op*/) const { return {}; }
  /// Files of input tensors, by the names that its cases give them. Missing ones are left out.
  virtual std::map<std::string, fs::path> data_files(const Operator& /*op*/) const { return {}; }
  /// What the Python worker needs to load the reference, beyond the cases.
  virtual Json describe_for_worker(const Operator& op) const = 0;
};

/// The table of formats. The first that fits is taken.
std::vector<const OperatorFormat*> operator_formats();

const OperatorFormat& cann_bench_format();
const OperatorFormat& flat_format();
const OperatorFormat& category_format();
const OperatorFormat& python_format();
const OperatorFormat& definition_format();

/// Reads a name such as "level1".
std::optional<Level> level_named(const std::string& name);
/// The id in a name such as "3_Add" or "cannops_level1_3_Add".
std::optional<int> id_in(const std::string& name);
/// Absolute, with its own name kept if it is a link.
fs::path in_real_folder(const fs::path& file);

}  // namespace opsmith::sandbox
