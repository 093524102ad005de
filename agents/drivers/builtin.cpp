#include "agents/drivers/driver.hpp"
#include "sandbox/carried_runtime.hpp"

namespace opsmith::agents {
namespace {

class BuiltinDriver : public Driver {
 public:
  BuiltinDriver(fs::path opsmith, std::string model, bool text_mode)
      : opsmith_(std::move(opsmith)), model_(std::move(model)), text_mode_(text_mode) {}

  std::vector<fs::path> files() const override { return sandbox::program_files(opsmith_); }
  std::vector<std::string> version_command() const override { return {opsmith_, "--version"}; }

  // It resumes whenever it finds the session in its configuration folder.
  sandbox::Command command(const Turn& turn) const override {
    sandbox::Command command{
        {opsmith_, "agent", "--model=" + model_, "--session=" + turn.session,
         "--config-dir=" + (turn.project.empty() ? turn.config : turn.project / ".claude").native(),
         "--prompt=" + turn.prompt}};
    if (text_mode_) command.arguments.emplace_back("--text-mode");
    return command;
  }

 private:
  fs::path opsmith_;
  std::string model_;
  bool text_mode_;
};

}  // namespace

std::unique_ptr<Driver> make_builtin_driver(const fs::path& opsmith, const Provider& provider, bool text_mode) {
  return std::make_unique<BuiltinDriver>(opsmith, provider.model, text_mode);
}

}  // namespace opsmith::agents
