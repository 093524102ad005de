# It runs in the compiler's jail, and under the user's Python for runtime compilation, so it needs no other library.
add_executable(kernelc main.cpp api_names.cpp device_rules.cpp)
target_compile_options(kernelc PRIVATE -fno-sanitize=all)
target_link_options(kernelc PRIVATE -fno-sanitize=all)
set_target_properties(kernelc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${OPSMITH_RESOURCES}/emulator/bin)
