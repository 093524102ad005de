// Where a host gets the address that a kernel passes to SetSyncBaseAddr.
#pragma once

#include <cstdint>

extern "C" int32_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes);
