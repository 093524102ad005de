#include "sandbox/emulator/launch_stubs.hpp"

namespace opsmith::sandbox {
namespace {

using Kind = KernelParameter::Kind;

std::string argument_name(size_t index) {
  return "argument" + std::to_string(index + 1);
}

std::string signature(const KernelDefinition& kernel) {
  std::string text = "extern \"C\" uint32_t aclrtlaunch_" + kernel.name + "(uint32_t blocks, void* stream";
  for (size_t index = 0; index < kernel.parameters.size(); ++index) {
    const KernelParameter& parameter = kernel.parameters[index];
    text += ", " + (parameter.kind == Kind::scalar ? parameter.type : "void*") + " " + argument_name(index);
  }
  return text + ")";
}

}  // namespace

std::string launch_header_name(const KernelDefinition& kernel) {
  return "aclrtlaunch_" + kernel.name + ".h";
}

std::string launch_header(const KernelDefinition& kernel) {
  return "#pragma once\n#include \"acl/acl.h\"\n"
         "#ifndef ACLRT_LAUNCH_KERNEL\n#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n#endif\n" +
         signature(kernel) + ";\n";
}

std::string launch_stub(const KernelDefinition& kernel) {
  std::string addresses;
  for (size_t index = 0; index < kernel.parameters.size(); ++index) {
    addresses += (kernel.parameters[index].kind == Kind::object ? "" : "&") + argument_name(index) + ", ";
  }
  return "\n#include \"opsmith/kernel_entry.hpp\"\n#line 1 \"" + launch_header_name(kernel) + "\"\n" +
         signature(kernel) + " { void* arguments[] = {" + addresses + "nullptr}; " + "::opsmith::emulator::entry_of(&" +
         kernel.scope + kernel.name + ").launch(blocks, arguments); return 0; }\n";
}

}  // namespace opsmith::sandbox
