#include "base/home.hpp"

#include <pwd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::base {

fs::path opsmith_home() {
  if (const std::string chosen = environment_variable("OPSMITH_HOME"); !chosen.empty()) return fs::absolute(chosen);
  if (const std::string home = environment_variable("HOME"); !home.empty()) return fs::absolute(home) / ".opsmith";
  if (const passwd* user = ::getpwuid(::geteuid())) return fs::path(user->pw_dir) / ".opsmith";
  throw Error("neither OPSMITH_HOME nor HOME is set; set one of them");
}

}  // namespace opsmith::base
