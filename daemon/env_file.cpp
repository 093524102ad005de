#include "daemon/env_file.hpp"

#include <re2/re2.h>

#include "agents/providers/endpoint.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {

sandbox::Environment read_env_file(const fs::path& file) {
  static const RE2 kLine(R"re((?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'#]\S*)?)\s*(?:#.*)?)re",
                         RE2::Latin1);
  sandbox::Environment variables;
  int number = 0;
  for (const std::string& raw : base::split(agents::read_settings_text(file), '\n')) {
    ++number;
    const std::string line(base::trim(raw));
    if (line.empty() || line.starts_with('#')) continue;
    std::string name, quoted, single_quoted, bare;
    if (!RE2::FullMatch(line, kLine, &name, &quoted, &single_quoted, &bare)) {
      throw base::Error("{}:{}: write NAME=value, with quotes around a value that has spaces", file.native(), number);
    }
    variables[name] = quoted + single_quoted + bare;
  }
  return variables;
}

}  // namespace opsmith::daemon
