# The parts of the virtual card that need no PyTorch. install.py lays them out as a toolkit.
set(parts ${PROJECT_BINARY_DIR}/virtual-card-parts)

add_library(virtual_acl_objects OBJECT acl/aclnn_arguments.cpp acl/driver.cpp acl/profiler.cpp acl/runtime.cpp acl/tasks.cpp)
compile_by_folder(virtual_acl_objects)
target_include_directories(virtual_acl_objects PRIVATE toolkit)
target_link_libraries(virtual_acl_objects PRIVATE acl_options)

foreach(version 9.1.0 8.5.0)
  add_library(virtual_acl_${version} SHARED)
  target_link_libraries(virtual_acl_${version} PRIVATE virtual_acl_objects acl_objects)
  set_target_properties(virtual_acl_${version} PROPERTIES OUTPUT_NAME virtual_acl)
  add_library(virtual_rtc_${version} SHARED)
  target_link_libraries(virtual_rtc_${version} PRIVATE acl_rtc_objects)
  set_target_properties(virtual_rtc_${version} PROPERTIES OUTPUT_NAME acl_rtc)
  set_target_properties(virtual_acl_${version} virtual_rtc_${version} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${parts}/${version} SKIP_BUILD_RPATH ON)
endforeach()
foreach(library virtual_acl_8.5.0 virtual_rtc_8.5.0)
  target_link_options(${library} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/acl/before_9_1.map)
endforeach()

add_executable(translate translate.cpp)
target_link_libraries(translate PRIVATE opsmith_sandbox)
set_target_properties(translate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${parts})
add_library(op_build STATIC op_build.cpp)
target_link_libraries(op_build PRIVATE acl_options)
set_target_properties(op_build PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${parts})

add_custom_target(virtual_card)
add_dependencies(virtual_card
  virtual_acl_9.1.0 virtual_rtc_9.1.0 virtual_acl_8.5.0 virtual_rtc_8.5.0 translate op_build)
