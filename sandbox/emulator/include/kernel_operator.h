// AscendC for Atlas A2 and A3, emulated on the CPU. Link with libopsmith_emulator.
#pragma once

#include "ascendc/cast.hpp"
#include "ascendc/compare.hpp"
#include "ascendc/copy.hpp"
#include "ascendc/cores.hpp"
#include "ascendc/cube.hpp"
#include "ascendc/elementwise.hpp"
#include "ascendc/language.hpp"
#include "ascendc/maths.hpp"
#include "ascendc/pipe.hpp"
#include "ascendc/rearrange.hpp"
#include "ascendc/reduce.hpp"
#include "ascendc/sync.hpp"
#include "ascendc/tensors.hpp"
#include "opsmith/launch.hpp"
#include "utils/debug/asc_printf.h"
