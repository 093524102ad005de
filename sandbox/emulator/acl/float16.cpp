#include "acl/acl.h"
#include "opsmith/small_floats.hpp"

float aclFloat16ToFloat(aclFloat16 value) {
  return opsmith::emulator::HalfFormat::widen(value);
}

aclFloat16 aclFloatToFloat16(float value) {
  return opsmith::emulator::HalfFormat::narrow(value);
}
