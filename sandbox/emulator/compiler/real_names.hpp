// The list of names that the toolkit has and the emulator does not.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace opsmith::emulator {

class RealNames {
 public:
  using Names = std::set<std::string, std::less<>>;

  // Reads real_names.txt, and throws if it is missing.
  explicit RealNames(const std::string& file);

  // Empty for a section that the list lacks.
  const Names& in(std::string_view section) const;

 private:
  std::map<std::string, Names, std::less<>> sections_;
};

}  // namespace opsmith::emulator
