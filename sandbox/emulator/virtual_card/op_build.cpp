// Stands in for the toolkit's op_build. Linked with an operator project's host, it writes into the working folder
// aclnn.cpp, with each operator's aclnn functions, and a kernel's source for each variant: <operator>.<variant>.asc.
#include <cctype>
#include <fstream>

#include "sandbox/emulator/runtime/operators.hpp"

extern "C" int opsmith_describe_operators();

namespace opsmith::emulator {
namespace {

std::string snake_case(const std::string& name) {
  std::string text;
  for (const unsigned char letter : name) {
    if (std::isupper(letter) != 0 && !text.empty()) text += '_';
    text += static_cast<char>(std::tolower(letter));
  }
  return text;
}

const char* parameter_type(ops::OpAttrDef::Kind kind) {
  using Kind = ops::OpAttrDef::Kind;
  static const std::map<Kind, const char*> kTypes{{Kind::integer, "int64_t"},
                                                  {Kind::real, "double"},
                                                  {Kind::boolean, "bool"},
                                                  {Kind::text, "const char*"},
                                                  {Kind::integers, "const aclIntArray*"}};
  return kTypes.at(kind);
}

std::string aclnn_functions(const OperatorDefinition& definition) {
  std::vector<std::string> types(definition.inputs.size(), "const aclTensor*");
  for (const ops::OpAttrDef* attribute : definition.attributes) types.emplace_back(parameter_type(attribute->kind));
  types.insert(types.end(), definition.outputs.size(), "const aclTensor*");
  std::string parameters;
  std::string arguments;
  for (size_t i = 0; i < types.size(); ++i) {
    parameters += (i == 0 ? "" : ", ") + types[i] + " p" + std::to_string(i);
    arguments += ", p" + std::to_string(i);
  }
  return "ACLNN_OPERATOR(" + definition.name + ", (" + parameters +
         "), opsmith::virtual_card::call_custom_operator(\"aclnn" + definition.name + '"' + arguments + "))\n";
}

void write_kernel(const std::string& name, const std::string& variant) {
  std::ofstream(name + '.' + variant + ".asc")
      << "#include \"" << name << '.' << variant << ".prelude\"\n#include \"" << snake_case(name) << ".cpp\"\n"
      << "OPSMITH_REGISTER_KERNEL(" << snake_case(name) << ", \"" << name << "\", " << variant << ");\n";
}

}  // namespace
}  // namespace opsmith::emulator

int main() {
  using namespace opsmith::emulator;
  std::ofstream aclnn("aclnn.cpp");
  aclnn << "#include \"aclnn/custom_operator.hpp\"\n";
  for (const auto& [name, op] : operators()) {
    if (op.definition == nullptr) continue;
    aclnn << aclnn_functions(*op.definition);
    for (size_t variant = 0; variant < op.variants(); ++variant) write_kernel(name, std::to_string(variant));
  }
  return opsmith_describe_operators();
}
