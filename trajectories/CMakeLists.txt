add_room(opsmith_trajectories datasets export import recording samples wire)
target_link_libraries(opsmith_trajectories
  PUBLIC opsmith_base
  PRIVATE Boost::headers PkgConfig::RE2 PkgConfig::SIMDJSON PkgConfig::ZSTD)
