# Stands in for the toolkit's rules of the same name.
if(NOT SOC_VERSION MATCHES "^Ascend910(B[1-4]|_93)")
  message(FATAL_ERROR "SOC_VERSION ${SOC_VERSION} is not supported")
endif()
if(NOT EXISTS "${ASCEND_CANN_PACKAGE_PATH}/bin/bisheng" OR NOT RUN_MODE STREQUAL "npu")
  message(FATAL_ERROR "ASCEND_CANN_PACKAGE_PATH or RUN_MODE is wrong")
endif()

function(ascendc_library name kind)
  set(headers ${CMAKE_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${headers})
  foreach(source IN LISTS ARGN)
    get_filename_component(stem ${source} NAME_WE)
    add_custom_command(
      OUTPUT ${stem}.o
      COMMAND ${CMAKE_COMMAND} -E env LAUNCH_HEADERS=${headers} bisheng ${source} -x asc --npu-arch=dav-2201 -std=c++17
              -fPIC "-I$<JOIN:$<TARGET_PROPERTY:${name},KERNEL_INCLUDES>,;-I>" -c -o ${stem}.o
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${stem}.o)
  endforeach()
  add_library(${name} ${kind} ${objects})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${name} INTERFACE ${headers})
endfunction()

function(ascendc_include_directories name scope)
  set_target_properties(${name} PROPERTIES KERNEL_INCLUDES "${ARGN}")
endfunction()
