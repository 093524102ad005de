# It runs in the compiler's jail, and under the user's Python for runtime compilation, so it needs no other library.
add_executable(kernelc main.cpp api_names.cpp core_builds.cpp device_rules.cpp queue_rules.cpp real_names.cpp
               mixed_kernels.cpp scalar_counts.cpp)
target_compile_options(kernelc PRIVATE -fno-sanitize=all)
target_link_options(kernelc PRIVATE -fno-sanitize=all)
set_target_properties(kernelc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${OPSMITH_RESOURCES}/emulator/bin)
compile_as_one(kernelc)
configure_file(real_names.txt ${OPSMITH_RESOURCES}/emulator/real_names.txt COPYONLY)

# Each of the toolkit's smaller headers leads to the emulator's whole one. kernelc searches this folder last, since
# kernels have headers of their own with names such as kernel_common.h.
set(aliases ${OPSMITH_RESOURCES}/emulator/header_aliases)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS real_headers.txt)
file(STRINGS real_headers.txt headers REGEX "^[^#]")
string(REPLACE " " ";" headers "${headers}")
foreach(header IN LISTS headers)
  set(paths lib/${header})
  set(whole kernel_operator.h)
  if(header MATCHES "^kernel_" AND NOT header STREQUAL "kernel_api.h")
    set(paths ${header} basic_api/${header})
  elseif(header MATCHES "^(impl|utils/debug|utils/std)/")
    set(paths ${header})
  elseif(header MATCHES "_tiling(_base)?\\.h$|^tiling_api" AND NOT header MATCHES "constant_tiling")
    set(whole tiling/tiling_api.h)
  elseif(header MATCHES "tilingdata\\.h$|/tiling\\.h$")
    set(whole kernel_tiling/kernel_tiling.h)
  elseif(header MATCHES "matmul/")
    set(whole lib/matmul_intf.h)
  endif()
  foreach(path IN LISTS paths)
    file(CONFIGURE OUTPUT ${aliases}/${path} CONTENT "#include <${whole}>\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT ${aliases}/lib/matmul_intf.h CONTENT "#include <lib/matmul_intf.h>\n")
# Bindings often include these, and use nothing of them.
foreach(header aten/NPUNativeFunctions.h aten/CustomFunctions.h core/npu/NPUCachingAllocator.h core/npu/NPUEvent.h
               core/npu/NPUMacros.h core/NPUBridge.h core/NPUStorageImpl.h framework/FormatHelper.h
               framework/utils/CalcuOpUtil.h framework/utils/NpuUtils.h framework/utils/OpAdapter.h)
  file(CONFIGURE OUTPUT ${aliases}/torch_npu/csrc/${header}
       CONTENT "#include <torch_npu/csrc/framework/utils/OpPreparation.h>\n")
endforeach()
foreach(header acl.h acl_base.h acl_rt.h)
  file(CONFIGURE OUTPUT ${aliases}/third_party/acl/inc/acl/${header} CONTENT "#include <acl/acl.h>\n")
endforeach()
file(CREATE_LINK lib ${aliases}/adv_api SYMBOLIC)
file(CREATE_LINK lib ${aliases}/tiling SYMBOLIC)
