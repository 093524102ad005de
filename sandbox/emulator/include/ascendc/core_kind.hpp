// The device compiler builds a source once for each kind of core. Most sources cannot tell, and are built once here.
// One that names any of these fails that build, and kernelc then makes both, with OPSMITH_CORE_KIND set to AIC or AIV.
#pragma once

#ifndef OPSMITH_CORE_KIND
#pragma GCC poison __DAV_C220_CUBE__ __DAV_CUBE__ __DAV_C220_VEC__ __DAV_VEC__ g_coreType
#endif
