// Calls an operator project's operator as its generated aclnn function would: check, tile, launch.
#include "opsmith/operator_call.hpp"

#include <deque>
#include <memory>
#include <span>
#include <stdexcept>

#include "opsmith/core_calls.hpp"
#include "opsmith/device.hpp"
#include "opsmith/launch.hpp"
#include "sandbox/emulator/runtime/operators.hpp"
#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {
namespace {

using Kind = OperatorArgument::Kind;
using DeviceMemory = std::unique_ptr<void, decltype(&opsmith_device_free)>;

// With the toolkit's code for it.
struct Refusal : std::runtime_error {
  template <typename... Parts>
  explicit Refusal(int code, const Parts&... parts) : std::runtime_error(text("failed with ", code, ": ", parts...)) {}
};
constexpr int bad_argument = 161002;
constexpr int tiling_failed = 561002;
constexpr int no_kernel = 561003;
constexpr int out_of_memory = 207001;

DeviceMemory allocate(size_t bytes) {
  DeviceMemory memory(opsmith_device_allocate(bytes), opsmith_device_free);
  if (memory == nullptr) throw Refusal(out_of_memory, "cannot allocate ", bytes, " bytes of workspace");
  return memory;
}

const Operator& find_operator(std::string_view api) {
  std::string known;
  for (const auto& [name, op] : operators()) {
    if (op.definition == nullptr) continue;
    if (api == "aclnn" + name) return op;
    known += " aclnn" + name;
  }
  throw Refusal(no_kernel,
                "the project defines no such operator, and the vendor's are not allowed. It defines:", known);
}

}  // namespace

class OperatorCall {
 public:
  OperatorCall(const Operator& op, const Call& call, std::span<const OperatorArgument> arguments)
      : op_(op), call_(call) {
    // As in the calling convention, floating-point arguments are counted apart from the rest.
    for (const OperatorArgument& argument : arguments)
      (argument.kind == Kind::real ? reals_ : others_).push_back(argument);
    const OperatorDefinition& definition = *op.definition;
    context_.name_ = definition.name.c_str();
    for (const ops::OpParamDef* input : definition.inputs) context_.inputs_.push_back(take_tensor(*input));
    for (const ops::OpAttrDef* attribute : definition.attributes)
      context_.attributes_.values_.push_back(take_attribute(*attribute));
    for (const ops::OpParamDef* output : definition.outputs) context_.outputs_.push_back(take_tensor(*output));
    if (!others_.empty()) throw Refusal(bad_argument, "it got ", others_.size(), " arguments too many", usage());
  }

  void run() {
    std::vector<gert::Tensor> tensors = context_.inputs_;
    tensors.insert(tensors.end(), context_.outputs_.begin(), context_.outputs_.end());
    const OperatorKernel kernel = choose_kernel(tensors);
    const auto is_empty = [](const gert::Tensor& tensor) { return tensor.GetShapeSize() == 0; };
    if (!context_.outputs_.empty() && std::ranges::all_of(context_.outputs_, is_empty)) return;
    const auto tile = op_.definition->core.tiling;
    if (tile == nullptr) throw Refusal(tiling_failed, "the operator has no tiling function; call AICore().SetTiling");
    if (tile(&context_) != ge::GRAPH_SUCCESS)
      throw Refusal(tiling_failed, "the tiling function did not return GRAPH_SUCCESS");

    gert::TilingData& data = context_.data_;
    if (data.GetDataSize() > data.GetCapacity()) {
      throw Refusal(tiling_failed, "the tiling data has ", data.GetDataSize(), " bytes; the limit is ",
                    data.GetCapacity());
    }
    const DeviceMemory tiling = allocate(data.GetDataSize());
    opsmith_device_open(tiling.get(), 0);
    std::memcpy(tiling.get(), data.GetData(), data.GetDataSize());
    opsmith_device_close(tiling.get());
    const size_t asked = context_.workspace_bytes_[0];
    const DeviceMemory workspace = allocate(asked >= system_workspace_bytes ? asked - system_workspace_bytes : asked);

    std::vector<uintptr_t> addresses;
    addresses.reserve(tensors.size() + 2);
    for (const gert::Tensor& tensor : tensors) addresses.push_back(reinterpret_cast<uintptr_t>(tensor.data_));
    for (void* memory : {workspace.get(), tiling.get()}) addresses.push_back(reinterpret_cast<uintptr_t>(memory));
    run_launch({call_.site, context_.blocks_, kernel, addresses.data(), addresses.data(), addresses.size(),
                context_.key_, static_cast<uint8_t*>(workspace.get())});
  }

 private:
  std::string usage() const {
    std::string names;
    for (const auto* input : op_.definition->inputs) names += ' ' + input->name;
    for (const auto* attribute : op_.definition->attributes) names += ' ' + attribute->name;
    for (const auto* output : op_.definition->outputs) names += ' ' + output->name;
    return ". It takes the inputs, the attributes, then the outputs:" + names;
  }

  OperatorArgument take(Kind kind, const std::string& name, const char* what, bool is_optional = false) {
    std::deque<OperatorArgument>& waiting = kind == Kind::real ? reals_ : others_;
    if (waiting.empty() || (waiting.front().kind != kind && (!is_optional || waiting.front().kind != Kind::absent))) {
      throw Refusal(bad_argument, name, " needs ", what, usage());
    }
    const OperatorArgument argument = waiting.front();
    waiting.pop_front();
    return argument;
  }

  gert::Tensor take_tensor(const ops::OpParamDef& parameter) {
    if (parameter.option == ops::DYNAMIC)
      throw Refusal(bad_argument, "a DYNAMIC list of tensors is not in the emulator");
    const OperatorArgument argument = take(Kind::tensor, parameter.name, "a tensor", parameter.option != ops::REQUIRED);
    gert::Tensor tensor;
    tensor.type_ = argument.type;
    tensor.data_ = const_cast<void*>(argument.data);
    for (const int64_t length : std::span(argument.integers, argument.integer_count))
      tensor.shape_.MutableOriginShape().AppendDim(length);
    return tensor;
  }

  const void* take_attribute(const ops::OpAttrDef& attribute) {
    using Type = ops::OpAttrDef::Kind;
    if (attribute.kind == Type::text) return take(Kind::text, attribute.name, "a string").data;
    if (attribute.kind == Type::integers) {
      const OperatorArgument argument = take(Kind::integers, attribute.name, "an at::IntArrayRef");
      gert::ContinuousVector& list = lists_.emplace_back();
      list.data_ = argument.integers;
      list.size_ = argument.integer_count;
      return &list;
    }
    if (attribute.kind != Type::real)
      return &numbers_.emplace_back(Scalar::of(take(Kind::integer, attribute.name, "an integer").integer));
    if (reals_.empty()) {
      note(call_, "has no double for the attribute ", attribute.name, ", which is then garbage, and NaN here", usage());
      return &numbers_.emplace_back(Scalar{~uint64_t{0}});
    }
    return &numbers_.emplace_back(Scalar::of(static_cast<float>(take(Kind::real, attribute.name, "a double").real)));
  }

  OperatorKernel choose_kernel(const std::vector<gert::Tensor>& tensors) const {
    const std::vector<const ops::OpParamDef*> parameters = op_.tensors();
    for (size_t variant = 0; variant < op_.variants(); ++variant) {
      const auto fits = [&](const gert::Tensor& tensor, const ops::OpParamDef* parameter) {
        return tensor.type_ == ge::DT_UNDEFINED || tensor.type_ == type_in(*parameter, variant);
      };
      if (!std::ranges::equal(tensors, parameters, fits)) continue;
      const auto found = op_.kernels.find(op_.kernels.contains(-1) ? -1 : static_cast<int>(variant));
      if (found == op_.kernels.end()) throw Refusal(no_kernel, "op_kernel/ has no kernel for it");
      return found->second;
    }
    std::string given;
    for (size_t i = 0; i < tensors.size(); ++i)
      given += text(" ", parameters[i]->name, "=", kernel_type_name(tensors[i].type_));
    throw Refusal(bad_argument, "no column of its DataType lists fits", given);
  }

  const Operator& op_;
  const Call& call_;
  std::deque<OperatorArgument> reals_;
  std::deque<OperatorArgument> others_;
  std::deque<Scalar> numbers_;
  std::deque<gert::ContinuousVector> lists_;
  gert::TilingContext context_;
};

const char* call_operator(const char* api, const OperatorArgument* arguments, size_t count, const char* file,
                          int line) {
  static thread_local std::string error;
  const Call call{api, Site::here(file, line)};
  try {
    OperatorCall(find_operator(api), call, {arguments, count}).run();
    return nullptr;
  } catch (const Refusal& refusal) {
    error = report(call, "", refusal.what());
    return error.c_str();
  }
}

void read_tiling(const Call& call, void* data, size_t bytes, uintptr_t address) {
  const GlobalRef tiling = locate_global(address, DType::uint8);
  const size_t available = tiling.allocation == address ? tiling.allocation_bytes : 0;
  if (available < bytes) {
    fault(call, "needs ", bytes, " bytes, but the tiling function gave ", available,
          "; it must call SaveToBuffer and SetDataSize, and the tiling must be the kernel's last parameter");
  }
  std::memcpy(data, reinterpret_cast<const void*>(address), bytes);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace opsmith::emulator
