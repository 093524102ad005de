#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

namespace opsmith::agents {

struct ToolParameter {
  const char* name;
  const char* type;
  const char* description;
  bool required = false;
};

/// Names and arguments are Claude Code's, so that both kinds of trajectory teach the same habits.
struct Tool {
  std::string name;
  std::string description;
  std::vector<ToolParameter> parameters;
  /// Gets arguments that match the parameters. What it throws goes back to the model as an error.
  std::function<std::string(const Json& arguments)> run;
};

Tool bash_tool();
Tool read_tool();
Tool write_tool();
Tool edit_tool();
Tool glob_tool();
Tool grep_tool();
/// Offers each `<folder>/<name>/SKILL.md`.
Tool skill_tool(const fs::path& folder);

class Toolbox {
 public:
  explicit Toolbox(std::vector<Tool> tools) : tools_(std::move(tools)) {}

  /// The `tools` of a request.
  Json definitions() const;
  /// The `tool_result` block for a `tool_use` block.
  Json answer(const Json& call) const;

 private:
  std::string run(const std::string& name, const Json& arguments) const;

  std::vector<Tool> tools_;
};

}  // namespace opsmith::agents
