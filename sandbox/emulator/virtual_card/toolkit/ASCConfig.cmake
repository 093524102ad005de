# Stands in for the toolkit's rules for operator projects, with the same steps: the host is compiled and run while
# CMake configures, the target `binary` compiles the kernels, and installing leaves the package under packages/vendors.
if(NOT ASCEND_COMPUTE_UNIT MATCHES "^ascend910(b|_93)$")
  message(FATAL_ERROR "COMPUTE_UNIT ${ASCEND_COMPUTE_UNIT} does not support")
endif()
set(ASCEND_AUTOGEN_PATH ${CMAKE_BINARY_DIR}/autogen)
file(MAKE_DIRECTORY ${ASCEND_AUTOGEN_PATH})
set(toolkit_flags -std=c++17 -w -fPIC -I${ASCEND_CANN_PACKAGE_PATH}/include)
set(toolkit_libraries -L${ASCEND_CANN_PACKAGE_PATH}/lib64 -lregister -lvirtual_acl)

function(npu_op_package name)
  cmake_parse_arguments(PACKAGE "" "TYPE" "CONFIG" ${ARGN})
  if(NOT PACKAGE_TYPE STREQUAL "RUN")
    message(FATAL_ERROR "the virtual card makes only packages of the type RUN")
  endif()
endfunction()

function(npu_op_code_gen)
  cmake_parse_arguments(GEN "" "PACKAGE;OUT_DIR" "SRC;COMPILE_OPTIONS" ${ARGN})
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} ${toolkit_flags} ${GEN_COMPILE_OPTIONS} -r ${GEN_SRC} -o host.o
    WORKING_DIRECTORY ${GEN_OUT_DIR} RESULT_VARIABLE failed ERROR_VARIABLE log)
  if(failed)
    message("compile ascend_all_ops info: ${log}")
    message(FATAL_ERROR "opbuild run failed!")
  endif()
  execute_process(
    COMMAND sh -c "\"$@\" && ./op_build" sh ${CMAKE_CXX_COMPILER} host.o -lop_build ${toolkit_libraries} -o op_build
    WORKING_DIRECTORY ${GEN_OUT_DIR} RESULT_VARIABLE failed ERROR_VARIABLE log)
  if(failed)
    message(FATAL_ERROR "opbuild ops error: ${log}")
  endif()
endfunction()

# host.o and aclnn.cpp are all of the host that this card needs.
function(npu_op_library name type)
  add_library(${name} INTERFACE)
endfunction()

function(npu_op_kernel_sources name)
endfunction()

function(npu_op_kernel_library name)
  cmake_parse_arguments(KERNEL "" "SRC_BASE;TILING_LIBRARY" "" ${ARGN})
  file(GLOB variants ${ASCEND_AUTOGEN_PATH}/*.asc)
  foreach(variant IN LISTS variants)
    # The variants' symbols must not meet.
    add_custom_command(
      OUTPUT ${variant}.o
      COMMAND bisheng ${variant} --npu-arch=dav-2201 ${toolkit_flags} -I${KERNEL_SRC_BASE} -c -o ${variant}.o
      COMMAND objcopy --remove-section=.group --keep-global-symbol=none ${variant}.o
      VERBATIM)
    list(APPEND objects ${variant}.o)
  endforeach()
  add_custom_target(binary
    COMMAND ${CMAKE_CXX_COMPILER} ${toolkit_flags} -shared aclnn.cpp host.o ${objects} ${toolkit_libraries}
            -o libcust_opapi.so
    DEPENDS ${objects} WORKING_DIRECTORY ${ASCEND_AUTOGEN_PATH} VERBATIM)
endfunction()

function(npu_op_package_add name)
  install(FILES ${ASCEND_AUTOGEN_PATH}/libcust_opapi.so DESTINATION packages/vendors/${name}/op_api/lib)
endfunction()
