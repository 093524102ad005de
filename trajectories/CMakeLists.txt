add_room(opsmith_trajectories . formats)
target_link_libraries(opsmith_trajectories PUBLIC opsmith_base PRIVATE PkgConfig::RE2 PkgConfig::SIMDJSON PkgConfig::ZSTD)
