#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

namespace opsmith::sandbox {

inline constexpr const char* kCannBenchProtoFile = "proto.yaml";

/// What one of CANN Bench's operators declares in its proto.yaml.
struct CannBenchProto {
  struct Argument {
    std::string name;
    std::string otherwise;  ///< Its default as the schema spells it, or empty.
  };

  std::string function;  ///< As the schema names it: in golden.py, and in a submission.
  std::vector<Argument> arguments;
  OrderedJson declaration;

  std::vector<std::string> argument_names() const;

  /// Throws an Error that names the file and the cause.
  static CannBenchProto read(const fs::path& file);
};

}  // namespace opsmith::sandbox
