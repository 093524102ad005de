#include "agents/drivers/program_files.hpp"

#include <re2/re2.h>

#include <array>
#include <fstream>

namespace opsmith::agents {

ProgramFiles locate_program_files(const fs::path& program) {
  const fs::path real = fs::canonical(program);
  ProgramFiles files{{real}, {real}};
  if (const size_t at = real.native().find("/node_modules/"); at != std::string::npos) {
    files.readable.emplace_back(real.native().substr(0, at) + "/node_modules");
  }

  std::array<char, 256> first_line{};
  std::ifstream(real).getline(first_line.data(), first_line.size());
  std::string name;
  if (!RE2::PartialMatch(first_line.data(), R"(^#!\s*(?:/usr/bin/env\s+)?([^\s-]\S*)\s*$)", &name)) return files;
  const auto found = base::find_program(name);
  // A version manager's shim is a script that needs its owner's home, so the system's interpreter must serve.
  if (!found || found->parent_path().filename() == "shims") return files;
  const fs::path interpreter = fs::canonical(*found);
  if (base::is_within(interpreter, "/usr/bin")) return files;
  files.command.insert(files.command.begin(), interpreter);
  files.readable.push_back(interpreter);
  if (const fs::path libraries = interpreter.parent_path().parent_path() / "lib"; fs::is_directory(libraries)) {
    files.readable.push_back(libraries);
  }
  return files;
}

}  // namespace opsmith::agents
