find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests ${sources})
compile_by_folder(unit_tests)
target_link_libraries(unit_tests PRIVATE opsmith_daemon GTest::gmock_main)
target_compile_options(unit_tests PRIVATE -O0)
# Beside opsmith, so that it finds the same resources.
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(unit_tests opsmith-keeper)
# So that it is linted; scripts/fuzz.sh builds the fuzzer itself.
add_library(fuzzer OBJECT fuzz/fuzzer.cpp)
add_executable(stand_in_translate e2e/stand_in/translate.cpp)
target_link_libraries(stand_in_translate PRIVATE opsmith_sandbox)
add_library(acl_rt SHARED e2e/stand_in/acl_rt.cpp)
target_link_libraries(acl_rt PRIVATE -Wl,--no-as-needed ascendcl)

gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
