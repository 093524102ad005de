// The format of ascendc-rl-datasets: `<prefix>_level<N>_<id>_<Name>.py` and `.json`, with all levels in one folder.

#include <re2/re2.h>

#include "sandbox/operators/python_format.hpp"

namespace opsmith::sandbox {
namespace {

class FlatFormat : public PythonFormat {
 public:
  bool owns(const fs::path& file) const override { return level_of(file).has_value(); }

  std::optional<Operator> list(const fs::path& entry) const override {
    return owns(entry) ? open_listed(entry) : std::nullopt;
  }

  std::vector<fs::path> places_in_a_checkout() const override { return {"CANN_Ops/src", "CANN_Ops", "src"}; }

  std::optional<Level> level_of(const fs::path& entry) const override {
    static const RE2 kName(R"([A-Za-z][A-Za-z0-9]*_(level\d+)_\d+_.+\.py)", RE2::Latin1);
    std::string level;
    return RE2::FullMatch(entry.filename().native(), kName, &level) ? level_named(level) : std::nullopt;
  }
};

}  // namespace

const OperatorFormat& flat_format() {
  static const FlatFormat kFormat;
  return kFormat;
}

}  // namespace opsmith::sandbox
