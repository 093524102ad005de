// How an operator project's host declares its operator: inputs, outputs, attributes and tiling function.
#pragma once

// Hosts count on the vendor's header for these.
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "register/contexts.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC };

// The nth type of every parameter together make the operator's nth variant.
struct OpParamDef {
  OpParamDef& ParamType(Option value) {
    option = value;
    return *this;
  }
  OpParamDef& DataType(const std::vector<ge::DataType>& values) {
    types = values;
    return *this;
  }
  // Tensors come from PyTorch, so their format is ND, and the binding's helper makes inputs contiguous.
  OpParamDef& Format(const std::vector<ge::Format>& /*formats*/) { return *this; }
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>& /*formats*/) { return *this; }
  OpParamDef& AutoContiguous() { return *this; }

  std::string name;
  Option option = REQUIRED;
  std::vector<ge::DataType> types{};
};

// A call gives every attribute, so defaults are not kept.
struct OpAttrDef {
  enum class Kind { integer, real, boolean, text, integers };

  OpAttrDef& AttrType(Option /*option*/) { return *this; }
  OpAttrDef& Int(int64_t /*fallback*/ = 0) { return is(Kind::integer); }
  OpAttrDef& Float(float /*fallback*/ = 0) { return is(Kind::real); }
  OpAttrDef& Bool(bool /*fallback*/ = false) { return is(Kind::boolean); }
  OpAttrDef& String(const char* /*fallback*/ = "") { return is(Kind::text); }
  OpAttrDef& ListInt(const std::vector<int64_t>& /*fallback*/ = {}) { return is(Kind::integers); }

  OpAttrDef& is(Kind value) {
    kind = value;
    return *this;
  }

  std::string name;
  Kind kind = Kind::integer;
};

// These steer graph compilation.
struct OpAICoreConfig {
  OpAICoreConfig() = default;
  OpAICoreConfig(const char* /*soc*/) {}

  OpAICoreConfig& DynamicCompileStaticFlag(bool /*value*/) { return *this; }
  OpAICoreConfig& DynamicFormatFlag(bool /*value*/) { return *this; }
  OpAICoreConfig& DynamicRankSupportFlag(bool /*value*/) { return *this; }
  OpAICoreConfig& DynamicShapeSupportFlag(bool /*value*/) { return *this; }
  OpAICoreConfig& NeedCheckSupportFlag(bool /*value*/) { return *this; }
  OpAICoreConfig& PrecisionReduceFlag(bool /*value*/) { return *this; }
  OpAICoreConfig& ExtendCfgInfo(const char* /*key*/, const char* /*value*/) { return *this; }
};

struct OpAICoreDef {
  OpAICoreDef& SetTiling(ge::graphStatus (*function)(gert::TilingContext*)) {
    tiling = function;
    return *this;
  }
  OpAICoreDef& AddConfig(const char* /*soc*/, const OpAICoreConfig& /*config*/ = {}) { return *this; }

  ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
};

}  // namespace ops

namespace opsmith::emulator {

// The parts never move, so that a host may keep references to them.
struct OperatorDefinition {
  std::string name;
  std::vector<ops::OpParamDef*> inputs{};
  std::vector<ops::OpParamDef*> outputs{};
  std::vector<ops::OpAttrDef*> attributes{};
  ops::OpAICoreDef core{};
};

// It lasts as long as the process, and replaces any earlier one of that name.
OperatorDefinition& define_operator(const char* name);
ops::OpParamDef& find_or_add(std::vector<ops::OpParamDef*>& parameters, const char* name);
ops::OpAttrDef& find_or_add(std::vector<ops::OpAttrDef*>& attributes, const char* name);

}  // namespace opsmith::emulator

namespace ops {

class OpDef {
 public:
  explicit OpDef(const char* name) : definition_(opsmith::emulator::define_operator(name)) {}

  OpParamDef& Input(const char* name) { return opsmith::emulator::find_or_add(definition_.inputs, name); }
  OpParamDef& Output(const char* name) { return opsmith::emulator::find_or_add(definition_.outputs, name); }
  OpAttrDef& Attr(const char* name) { return opsmith::emulator::find_or_add(definition_.attributes, name); }
  OpAICoreDef& AICore() { return definition_.core; }
  OpDef& SetInferShape(ge::graphStatus (* /*function*/)(gert::InferShapeContext*)) { return *this; }
  OpDef& SetInferDataType(ge::graphStatus (* /*function*/)(gert::InferDataTypeContext*)) { return *this; }

 private:
  opsmith::emulator::OperatorDefinition& definition_;
};

}  // namespace ops

#define OP_ADD(Operator, ...) static const Operator opsmith_definition_of_##Operator(#Operator)
