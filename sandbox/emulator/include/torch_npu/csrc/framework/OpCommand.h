// Gives a launch its turn in the task queue.
#pragma once

#include <ATen/ATen.h>

#include <functional>
#include <string>

#include "torch_npu/csrc/core/npu/DeviceUtils.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace at_npu::native {

class OpCommand {
 public:
  using Handler = std::function<int()>;

  static void RunOpApi(const std::string& name, const Handler& handler, bool synchronise = false) {
    opsmith::emulator::submit_task([name, handler] {
      const int error = handler();
      TORCH_CHECK(error == 0, name, " failed with error ", error);
    });
    if (synchronise) opsmith_queue_drain();
  }

  OpCommand& Name(const std::string& name) {
    name_ = name;
    return *this;
  }

  OpCommand& SetCustomHandler(Handler handler) {
    handler_ = std::move(handler);
    return *this;
  }

  // Only the vendor's own operators read these. A custom handler brings its arguments with it.
  template <typename... Arguments>
  OpCommand& Input(const Arguments&... /*arguments*/) {
    return *this;
  }
  template <typename... Arguments>
  OpCommand& Input(c10::IntArrayRef /*values*/, const Arguments&... /*arguments*/) {
    return *this;
  }
  template <typename... Arguments>
  OpCommand& Output(const at::Tensor& /*tensor*/, const Arguments&... /*arguments*/) {
    return *this;
  }
  template <typename Value>
  OpCommand& Attr(const std::string& /*name*/, const Value& /*value*/) {
    return *this;
  }

  void Run() const {
    TORCH_CHECK(handler_, name_,
                " is not allowed on the npu device: the computation must be done by an AscendC kernel");
    RunOpApi(name_, handler_);
  }

 private:
  std::string name_;
  Handler handler_;
};

}  // namespace at_npu::native
