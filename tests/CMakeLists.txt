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
add_dependencies(unit_tests virtual_card)

gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
