#pragma once

#include <string>

namespace opsmith::skills {

/// The text with `[REDACTED]` for whatever has the form of a key, a token or a password.
std::string without_secrets(std::string text);

}  // namespace opsmith::skills
