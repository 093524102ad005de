add_room(opsmith_base .)
target_link_libraries(opsmith_base
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE Boost::headers OpenSSL::Crypto PkgConfig::RE2 PkgConfig::SIMDJSON spdlog::spdlog SQLite::SQLite3)
