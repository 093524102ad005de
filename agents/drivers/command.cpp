#include <re2/re2.h>

#include "agents/drivers/driver.hpp"

namespace opsmith::agents {
namespace {

/// The existing files that a command line names by absolute path, such as its own script. Folders need `--expose`.
std::vector<fs::path> files_named_in(const std::string& command_line) {
  static const RE2 kPath(R"re("(/[^"]*)"|'(/[^']*)'|(?:^|[\s=<;&|(])(/[^\s"';&|)]*))re");
  std::vector<fs::path> files;
  re2::StringPiece rest = command_line;
  for (std::string a, b, c; RE2::FindAndConsume(&rest, kPath, &a, &b, &c);) {
    const fs::path path = fs::path(a + b + c).lexically_normal();
    std::error_code absent;
    if (fs::is_regular_file(path, absent) && !base::is_within(path, "/proc")) files.push_back(path);
  }
  return files;
}

class CommandDriver : public Driver {
 public:
  explicit CommandDriver(std::string command_line) : command_line_(std::move(command_line)) {}

  std::vector<fs::path> files() const override { return files_named_in(command_line_); }
  std::vector<std::string> version_command() const override { return {"bash", "--version"}; }
  bool can_resume() const override { return false; }

  // The prompt reaches the shell only as a variable's value, never as code.
  sandbox::Command command(const Turn& turn) const override {
    return {{"bash", "-c", R"(exec bash -c "$0" <<<"$OPSMITH_PROMPT")", command_line_},
            {{"OPSMITH_PROMPT", turn.prompt}}};
  }

 private:
  std::string command_line_;
};

}  // namespace

std::unique_ptr<Driver> make_command_driver(const std::string& command_line) {
  return std::make_unique<CommandDriver>(command_line);
}

}  // namespace opsmith::agents
