// The emulator declares all of its runtime in one header.
#pragma once

#include "acl/acl.h"
