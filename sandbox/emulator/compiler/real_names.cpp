#include "sandbox/emulator/compiler/real_names.hpp"

#include <fstream>
#include <stdexcept>

#include "sandbox/emulator/compiler/lines.hpp"

namespace opsmith::emulator {

RealNames::RealNames(const std::string& file) {
  std::ifstream stream(file);
  if (!stream) throw std::runtime_error("cannot read " + file);
  std::string section;
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with('[')) {
      section = after(line, "[", "]");
    } else if (!line.starts_with('#')) {
      for (const std::string_view name : split(line, ' ')) sections_[section].emplace(name);
    }
  }
}

const RealNames::Names& RealNames::in(std::string_view section) const {
  static const Names none;
  const auto found = sections_.find(section);
  return found == sections_.end() ? none : found->second;
}

}  // namespace opsmith::emulator
