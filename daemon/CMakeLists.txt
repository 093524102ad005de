add_room(opsmith_daemon . api attempt campaign cluster dataset devices doctor export import reports rewards service setup store web)
target_link_libraries(opsmith_daemon PUBLIC opsmith_agents PRIVATE Boost::headers PkgConfig::HTTPLIB PkgConfig::RE2 PkgConfig::TOML
                      PkgConfig::XLSX)
target_compile_definitions(opsmith_daemon PUBLIC OPSMITH_VERSION="${PROJECT_VERSION}")
add_subdirectory(web)

file(GLOB_RECURSE commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(opsmith ${commands})
compile_by_folder(opsmith)
target_link_libraries(opsmith PRIVATE opsmith_daemon CLI11::CLI11 PkgConfig::RE2)
set_target_properties(opsmith PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
