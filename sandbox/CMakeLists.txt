add_room(opsmith_sandbox . jail judge emulator)
target_link_libraries(opsmith_sandbox PUBLIC opsmith_base PRIVATE Boost::headers PkgConfig::RE2)
set_source_files_properties(jail/process.cpp PROPERTIES COMPILE_DEFINITIONS BOOST_PROCESS_USE_STD_FS)

add_executable(opsmith-keeper
  jail/keeper/bridge.cpp jail/keeper/confine.cpp jail/keeper/main.cpp jail/keeper/process_tree.cpp)
target_link_libraries(opsmith-keeper PRIVATE PkgConfig::SECCOMP Threads::Threads)
set_target_properties(opsmith-keeper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${OPSMITH_RESOURCES})

add_subdirectory(emulator/runtime)
add_subdirectory(emulator/acl)
add_resources(worker_files worker python/opsmith_worker *.py)
add_resources(emulator_files emulator emulator precompiled.hpp include/* torch/* python/*.py)
add_resources(rtc_files rtc rtc *.py)
add_resources(probe_files probes probes *.asc *.cpp *.h *.py)
