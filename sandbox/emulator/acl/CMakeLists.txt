# The toolkit's two libraries, in the place where ASCEND_HOME_PATH would have them. Like the runtime, they are loaded
# into the user's Python, so they use only the standard library.
add_library(ascendcl SHARED binaries.cpp device.cpp memory.cpp)
target_link_libraries(ascendcl PRIVATE opsmith_emulator)
add_library(acl_rtc SHARED compiler.cpp programs.cpp ../kernel_search.cpp ../launch_rewrite.cpp ../tokens.cpp)

foreach(library ascendcl acl_rtc)
  target_include_directories(${library} PRIVATE ../include)
  target_link_libraries(${library} PRIVATE ${CMAKE_DL_LIBS})
  target_compile_options(${library} PRIVATE -fno-sanitize=all)
  target_link_options(${library} PRIVATE -fno-sanitize=all)
  set_target_properties(${library} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${OPSMITH_RESOURCES}/emulator/lib64 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/..)
endforeach()
