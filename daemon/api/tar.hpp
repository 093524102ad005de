#pragma once

#include <map>
#include <string>

namespace opsmith::daemon {

/// A tar archive that unpacks to `folder`, with these files in it by their relative paths.
std::string tar_of(const std::string& folder, const std::map<std::string, std::string>& files);

}  // namespace opsmith::daemon
