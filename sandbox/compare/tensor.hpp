#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

struct TensorSpec {
  std::string dtype;  ///< PyTorch's name, or "None" for an absent output.
  std::vector<int64_t> shape;
  bool is_tensor = true;    ///< Or else a number that Python returned.
  bool is_strided = false;  ///< It was not contiguous before it was saved.

  size_t elements() const;
  bool operator==(const TensorSpec&) const = default;
};

/// Reads the "outputs" of a worker's record, which may be forged.
std::vector<TensorSpec> parse_outputs(const nlohmann::json& record);

/// A file that a worker saved, mapped rather than read because they reach gigabytes. The worker must be gone.
class SavedBytes {
 public:
  SavedBytes(const fs::path& folder, const std::string& name);
  SavedBytes(const SavedBytes&) = delete;
  SavedBytes& operator=(const SavedBytes&) = delete;
  ~SavedBytes();

  std::span<const std::byte> bytes() const { return {static_cast<const std::byte*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  size_t size_ = 0;
};

/// The outputs of one call, as `<folder>/<name>.<n>.bin`.
struct SavedOutputs {
  fs::path folder;
  std::string name;
  std::vector<TensorSpec> specs;

  SavedBytes open(size_t index) const { return {folder, name + '.' + std::to_string(index) + ".bin"}; }
};

}  // namespace opsmith::sandbox
