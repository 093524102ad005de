// What triton-ascend's launcher takes from CANN's runtime/runtime/rt.h. The virtual card's profiler reads none of it.
#pragma once

#include "profiling/prof_api.h"

enum { MSPROF_GE_TASK_TYPE_AIV = 2, MSPROF_GE_TASK_TYPE_MIX_AIC = 4, MSPROF_GE_TASK_TYPE_MIX_AIV = 5 };
