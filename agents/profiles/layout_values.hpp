#pragma once

#include <string>

#include "agents/profiles/profile.hpp"

namespace opsmith::agents {

/// What a profile's texts may say of the layout "pybind" or "rtc": `{{layout}}` and `{{files}}`, and for a model that
/// cannot load skills, `{{hardware_rules}}`, `{{api_sheet}}` and `{{example_answer}}`, which come from the skill packs.
Profile::Values layout_values(const std::string& layout);

}  // namespace opsmith::agents
