# The library that emulated kernels link. It is loaded into the user's Python, so it uses nothing else of opsmith.
file(GLOB emulator_sources CONFIGURE_DEPENDS *.cpp ../cost/*.cpp)
add_library(opsmith_emulator SHARED ${emulator_sources})
compile_as_one(opsmith_emulator)
# Their loops depend on inlining, which a compiler rations by the size of a unit.
set_source_files_properties(float_spans.cpp gemm.cpp map_spans.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(../cost/estimate_json.cpp PROPERTIES COMPILE_OPTIONS "-O1;-fvisibility=hidden")
target_include_directories(opsmith_emulator PRIVATE ../include ../../..)
target_link_libraries(opsmith_emulator PRIVATE Threads::Threads)
target_compile_features(opsmith_emulator PRIVATE cxx_std_20)

# Optimised in every build type, since cases reach 10^8 elements. Without contraction, every CPU gives the same bits.
# Sanitisers stay off: their runtimes must be loaded first, and Python does not do that.
target_compile_options(opsmith_emulator PRIVATE
  -O3 -fopenmp-simd -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing
  -fno-semantic-interposition -fno-sanitize=all)
target_link_options(opsmith_emulator PRIVATE -fno-sanitize=all)
set_target_properties(opsmith_emulator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${OPSMITH_RESOURCES}/emulator)
