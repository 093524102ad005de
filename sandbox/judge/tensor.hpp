#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

struct TensorSpec {
  std::string dtype;  ///< PyTorch's name, or "None" for an absent output.
  std::vector<int64_t> shape;

  size_t elements() const;
};

/// Reads the "outputs" of a worker's record, which may be forged.
std::vector<TensorSpec> parse_outputs(const nlohmann::json& record);

/// The bytes of one output that a worker saved, mapped rather than read because they reach gigabytes.
class SavedOutput {
 public:
  SavedOutput(const fs::path& folder, size_t case_index, size_t output_index);
  SavedOutput(const SavedOutput&) = delete;
  SavedOutput& operator=(const SavedOutput&) = delete;
  ~SavedOutput();

  std::span<const std::byte> bytes() const { return {static_cast<const std::byte*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  size_t size_ = 0;
};

}  // namespace opsmith::sandbox
