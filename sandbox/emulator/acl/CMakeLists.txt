# Like the runtime, these are loaded into the user's Python, so they use only the standard library.
add_library(acl_options INTERFACE)
target_include_directories(acl_options INTERFACE ../include)
target_link_libraries(acl_options INTERFACE ${CMAKE_DL_LIBS})
target_compile_options(acl_options INTERFACE -fPIC -fno-sanitize=all)
target_link_options(acl_options INTERFACE -fno-sanitize=all)

# The virtual card shares these.
add_library(acl_objects OBJECT binaries.cpp errors.cpp events.cpp float16.cpp memory.cpp)
add_library(acl_rtc_objects OBJECT compiler.cpp programs.cpp ../kernel_search.cpp ../launch_rewrite.cpp ../tokens.cpp)
compile_as_one(acl_objects acl_rtc_objects)
target_link_libraries(acl_objects PUBLIC acl_options opsmith_emulator)
target_link_libraries(acl_rtc_objects PUBLIC acl_options)

# The toolkit's two libraries, in the place where ASCEND_HOME_PATH would have them.
add_library(ascendcl SHARED device.cpp task_queue.cpp)
target_link_libraries(ascendcl PRIVATE acl_objects)
add_library(acl_rtc SHARED)
target_link_libraries(acl_rtc PRIVATE acl_rtc_objects)
set_target_properties(ascendcl acl_rtc PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${OPSMITH_RESOURCES}/emulator/lib64 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/..)
