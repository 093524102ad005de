#include "agents/drivers/driver.hpp"
#include "base/error.hpp"

namespace opsmith::agents {
namespace {

class BuiltinDriver : public Driver {
 public:
  BuiltinDriver(fs::path opsmith, std::string model) : opsmith_(std::move(opsmith)), model_(std::move(model)) {}

  std::string name() const override { return "anthropic"; }
  std::vector<fs::path> files() const override { return {opsmith_}; }
  std::vector<std::string> version_command() const override { return {opsmith_, "--version"}; }

  // It resumes whenever it finds the session in its configuration folder.
  sandbox::Command command(const Turn& turn) const override {
    return {{opsmith_, "agent", "--model=" + model_, "--session=" + turn.session,
             "--config-dir=" + (turn.project.empty() ? turn.config : turn.project / ".claude").native(),
             "--prompt=" + turn.prompt}};
  }

 private:
  fs::path opsmith_;
  std::string model_;
};

}  // namespace

std::unique_ptr<Driver> make_builtin_driver(const fs::path& opsmith, const Provider& provider) {
  if (provider.model.empty()) throw base::Error("--agent anthropic needs a model; give --model or set ANTHROPIC_MODEL");
  return std::make_unique<BuiltinDriver>(opsmith, provider.model);
}

}  // namespace opsmith::agents
