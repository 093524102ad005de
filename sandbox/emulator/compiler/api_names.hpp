// Tells three kinds of unknown name apart: real but beyond the emulator, real only on other chips, and invented.
#pragma once

#include <string>
#include <string_view>

namespace opsmith::emulator {

// Rewrites clang's errors about names of the first kind to say that they are "not in the emulator", and adds a note to
// the others. `headers` is the emulator's include folder.
std::string explain_names(std::string_view log, const std::string& headers, bool is_for_host);

}  // namespace opsmith::emulator
