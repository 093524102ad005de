// Stands in for the driver. A card is a file named like its node, which holds lines of "name number": its counters,
// and the troubles that a test has given it.
#pragma once

#include <string>
#include <vector>

#include "acl/acl.h"

namespace opsmith::virtual_card {

// The physical ids of the cards that this process can open, by logical id.
std::vector<int> visible_cards();

// Makes that card this process's own. Only the first call has an effect.
aclError open_card(int logical_id);

// Of the card that is open; 0 if it has no such line.
long card_setting(const std::string& name);
bool card_is_dead();

// Writes an error where the runtime's log would have it.
void log_error(const std::string& text);

}  // namespace opsmith::virtual_card
