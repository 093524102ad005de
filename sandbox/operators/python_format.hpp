#pragma once

#include "sandbox/operators/format.hpp"

namespace opsmith::sandbox {

/// NPUKernelBench's and KernelBench's format: `<id>_<Name>.py` with a class `Model`, usually beside a `.json` of cases.
/// Formats that only name or arrange such files otherwise derive from it.
class PythonFormat : public OperatorFormat {
 public:
  bool owns(const fs::path& file) const override { return file.extension() == ".py"; }
  std::vector<fs::path> places_in_a_checkout() const override { return {"KernelBench"}; }
  std::optional<Operator> open(const fs::path& path) const override;
  std::optional<Operator> list(const fs::path& entry) const override;
  std::string as_python(const Operator& op) const override;
  bool is_document(const Operator& op, const fs::path& path) const override;
  std::vector<fs::path> sibling_files(const Operator& op) const override;
  Json describe_for_worker(const Operator& op) const override;

 protected:
  /// Throws if it is a broken link.
  static std::optional<Operator> open_listed(const fs::path& entry);
};

/// Tells an operator from the helpers and the solutions beside it.
bool defines_a_model(const fs::path& file);

}  // namespace opsmith::sandbox
