// What runs on the card: kernels and operators, one at a time. Each has finished when its call returns, so the only
// asynchrony is that of torch_npu's own task queue.
#pragma once

#include <functional>
#include <string>

namespace opsmith::virtual_card {

// Runs `work` with the card's memory open to it. A launch inside it is part of this task.
void run_task(const std::string& name, const std::string& input_shapes, const std::function<void()>& work,
              int64_t blocks = 0);

// Whether a kernel or an operator has run.
bool has_run_a_task();

}  // namespace opsmith::virtual_card
