#include "sandbox/operators/cann_bench_proto.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/operators/yaml_values.hpp"

namespace opsmith::sandbox {

std::vector<std::string> CannBenchProto::argument_names() const {
  std::vector<std::string> names(arguments.size());
  std::ranges::transform(arguments, names.begin(), &Argument::name);
  return names;
}

CannBenchProto CannBenchProto::read(const fs::path& file) {
  static const RE2 kSchema(R"((?s)\s*([A-Za-z_]\w*)\s*\((.*?)\)\s*(?:->.*)?)");
  static const RE2 kArgument(R"re(\s*(?:\*\s*,\s*)?[\w(!)\[\]?]+\s+([A-Za-z_]\w*)\s*)re"
                             R"re((?:=\s*(\[[^\]]*\]|"[^"]*"|'[^']*'|[^,\s]+))?\s*(?:,|$))re");
  CannBenchProto proto{.declaration = read_yaml_member(file, "operator")};
  const auto schema = proto.declaration.find("schema");
  if (schema == proto.declaration.end() || !schema->is_string())
    throw base::Error("{}: the operator has no schema", kCannBenchProtoFile);
  std::string listed;
  const bool has_the_form = RE2::FullMatch(schema->get<std::string>(), kSchema, &proto.function, &listed);
  re2::StringPiece rest = listed;
  for (Argument each; RE2::Consume(&rest, kArgument, &each.name, &each.otherwise);) proto.arguments.push_back(each);
  if (!has_the_form || !rest.empty() || proto.arguments.empty()) {
    throw base::Error("{}: the schema {} is not of the form name(Tensor x, int dim=-1) -> Tensor y",
                      kCannBenchProtoFile, base::headline(base::dump(*schema)));
  }
  return proto;
}

}  // namespace opsmith::sandbox
