#pragma once

#include <map>
#include <string>

namespace opsmith::agents {

/// A task's files as code blocks, for a prompt's `{{reference}}`. Clipped, because a prompt travels as one argument.
std::string as_code_blocks(const std::map<std::string, std::string>& agent_task_files);

}  // namespace opsmith::agents
