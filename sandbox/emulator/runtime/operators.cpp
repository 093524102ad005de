#include "sandbox/emulator/runtime/operators.hpp"

#include <cstdio>
#include <fstream>
#include <list>

#include "register/tilingdata_base.h"
#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {
namespace {

struct ElementType {
  ge::DataType type;
  const char* macro;
  const char* name;
  int bytes;
};

constexpr ElementType element_types[] = {
    {ge::DT_FLOAT, "DT_FLOAT", "float", 4},    {ge::DT_FLOAT16, "DT_FLOAT16", "half", 2},
    {ge::DT_BF16, "DT_BF16", "bfloat16_t", 2}, {ge::DT_DOUBLE, "DT_DOUBLE", "double", 8},
    {ge::DT_INT8, "DT_INT8", "int8_t", 1},     {ge::DT_UINT8, "DT_UINT8", "uint8_t", 1},
    {ge::DT_INT16, "DT_INT16", "int16_t", 2},  {ge::DT_UINT16, "DT_UINT16", "uint16_t", 2},
    {ge::DT_INT32, "DT_INT32", "int32_t", 4},  {ge::DT_UINT32, "DT_UINT32", "uint32_t", 4},
    {ge::DT_INT64, "DT_INT64", "int64_t", 8},  {ge::DT_UINT64, "DT_UINT64", "uint64_t", 8},
    {ge::DT_BOOL, "DT_BOOL", "bool", 1},       {ge::DT_UNDEFINED, "DT_UNDEFINED", "void", -1}};

const ElementType& about(ge::DataType type) {
  return *std::find_if(element_types, std::end(element_types) - 1,
                       [&](const auto& known) { return known.type == type; });
}

template <typename Part>
Part& named_part(std::vector<Part*>& parts, const char* name) {
  static std::list<Part> kept;
  const auto found = std::ranges::find(parts, name, &Part::name);
  return found != parts.end() ? **found : *parts.emplace_back(&kept.emplace_back(Part{name}));
}

// Every registered struct, since a kernel may ask for any by name.
std::string& tiling_structs() {
  static std::string text;
  return text;
}

std::string prelude(const Operator& op, size_t variant) {
  std::string text = "#include \"opsmith/operator_kernel.hpp\"\n" + tiling_structs();
  if (!op.tiling_struct.empty()) text += "using RegisteredTilingData = " + op.tiling_struct + ";\n";
  text += "#define OPSMITH_KERNEL_PARAMETERS " + std::to_string(op.tensors().size() + 2) + '\n';
  for (const ElementType& type : element_types) {
    text += std::string("#define ") + type.macro + ' ' + std::to_string(type.type) + '\n';
  }
  for (const ops::OpParamDef* tensor : op.tensors()) {
    std::string name = tensor->name;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    const ElementType& type = about(type_in(*tensor, variant));
    text += "#define DTYPE_" + name + ' ' + type.name + "\n#define ORIG_DTYPE_" + name + ' ' + type.macro + '\n';
  }
  return text;
}

}  // namespace

std::vector<const ops::OpParamDef*> Operator::tensors() const {
  std::vector<const ops::OpParamDef*> all(definition->inputs.begin(), definition->inputs.end());
  all.insert(all.end(), definition->outputs.begin(), definition->outputs.end());
  return all;
}

size_t Operator::variants() const {
  size_t most = 1;
  for (const ops::OpParamDef* tensor : tensors()) most = std::max(most, tensor->types.size());
  return most;
}

std::map<std::string, Operator>& operators() {
  static std::map<std::string, Operator> all;
  return all;
}

ge::DataType type_in(const ops::OpParamDef& parameter, size_t variant) {
  return parameter.types.empty() ? ge::DT_UNDEFINED : parameter.types[std::min(variant, parameter.types.size() - 1)];
}

const char* kernel_type_name(ge::DataType type) {
  return about(type).name;
}

OperatorDefinition& define_operator(const char* name) {
  static std::list<OperatorDefinition> kept;
  return *(operators()[name].definition = &kept.emplace_back(OperatorDefinition{name}));
}

ops::OpParamDef& find_or_add(std::vector<ops::OpParamDef*>& parameters, const char* name) {
  return named_part(parameters, name);
}

ops::OpAttrDef& find_or_add(std::vector<ops::OpAttrDef*>& attributes, const char* name) {
  return named_part(attributes, name);
}

bool register_tiling_data(const char* operator_name, const optiling::TilingDef& example) {
  tiling_structs() += example.kernel_struct();
  operators()[operator_name].tiling_struct = example.struct_name();
  return true;
}

bool register_kernel(const char* operator_name, int variant, OperatorKernel kernel) {
  operators()[operator_name].kernels.insert_or_assign(variant, kernel);
  return true;
}

// Writes <operator>.<variant>.prelude in the working folder, for each.
extern "C" int opsmith_describe_operators() {
  for (const auto& [name, op] : operators()) {
    for (size_t variant = 0; op.definition != nullptr && variant < op.variants(); ++variant) {
      std::ofstream file(name + '.' + std::to_string(variant) + ".prelude");
      if (file << prelude(op, variant) << std::flush) continue;
      std::perror("cannot describe the operator");
      return 1;
    }
  }
  return 0;
}

}  // namespace opsmith::emulator

int ge::GetSizeByDataType(DataType type) {
  return opsmith::emulator::about(type).bytes;
}

namespace optiling {

void TilingDef::add_field(const Field& field) {
  fields_.push_back(field);
}

const TilingDef& TilingDef::nested(const Field& field) const {
  return *reinterpret_cast<const TilingDef*>(reinterpret_cast<const char*>(this) + field.offset);
}

size_t TilingDef::lay_out(char* buffer) const {
  constexpr size_t struct_alignment = 8;
  const auto aligned = [](size_t offset, size_t alignment) { return (offset + alignment - 1) / alignment * alignment; };
  size_t end = 0;
  for (const Field& field : fields_) {
    const size_t start = aligned(end, field.is_nested ? struct_alignment : field.alignment);
    char* const place = buffer != nullptr ? buffer + start : nullptr;
    const size_t bytes =
        field.is_nested ? nested(field).lay_out(place) : field.bytes * std::max<size_t>(field.count, 1);
    if (place != nullptr && !field.is_nested)
      std::memcpy(place, reinterpret_cast<const char*>(this) + field.offset, bytes);
    end = start + bytes;
  }
  return aligned(std::max<size_t>(end, 1), struct_alignment);
}

size_t TilingDef::GetDataSize() const {
  return lay_out(nullptr);
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) const {
  if (GetDataSize() <= capacity) lay_out(static_cast<char*>(buffer));
}

std::string TilingDef::kernel_struct() const {
  std::string before;
  std::string members;
  for (const Field& field : fields_) {
    if (field.is_nested) before += nested(field).kernel_struct();
    std::string_view type = field.type;
    type.remove_prefix(type.rfind(':') + 1);  // The kernel's structs are all global.
    members.append("  ").append(type).append(" ").append(field.name);
    members += field.count == 0 ? ";\n" : '[' + std::to_string(field.count) + "];\n";
  }
  const std::string guard = std::string("OPSMITH_HAS_") + name_;
  return before + "#ifndef " + guard + "\n#define " + guard + "\nstruct alignas(8) " + name_ + " {\n" + members +
         "};\n#endif\n";
}

}  // namespace optiling
