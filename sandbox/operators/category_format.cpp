// MultiKernelBench's format: `reference/<category>/<name>.py`, with no ids. Each category is a level.

#include <utility>

#include "base/text.hpp"
#include "sandbox/operators/python_format.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kCategoriesFolder = "reference";

bool is_category(const fs::path& folder) {
  const std::string name = folder.filename();
  return folder.parent_path().filename() == kCategoriesFolder && !is_level_folder(folder) && !name.starts_with('.') &&
         !name.starts_with('_');
}

class CategoryFormat : public PythonFormat {
 public:
  bool owns(const fs::path& file) const override { return PythonFormat::owns(file) && is_category(file.parent_path()); }

  std::optional<Operator> list(const fs::path& entry) const override {
    const std::string name = entry.filename();
    return owns(entry) && !name.starts_with('_') && !name.starts_with('.') ? open_listed(entry) : std::nullopt;
  }

  std::vector<fs::path> places_in_a_checkout() const override { return {kCategoriesFolder}; }

  // In name order, but with the levels of another benchmark last, so that its own categories are one range.
  std::optional<Level> level_of(const fs::path& entry) const override {
    if (!owns(entry)) return std::nullopt;
    const auto rank = [](const std::string& name) { return std::pair(base::contains(name, "_level"), name); };
    Level level{1, entry.parent_path().filename()};
    std::error_code closed;
    for (const fs::directory_entry& other : fs::directory_iterator(entry.parent_path().parent_path(), closed)) {
      if (is_category(other) && other.is_directory(closed) && rank(other.path().filename()) < rank(level.name))
        ++level.number;
    }
    return level;
  }
};

}  // namespace

const OperatorFormat& category_format() {
  static const CategoryFormat kFormat;
  return kFormat;
}

}  // namespace opsmith::sandbox
