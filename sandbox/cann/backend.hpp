#pragma once

#include <memory>

#include "sandbox/cann/toolkit.hpp"
#include "sandbox/execution/backend.hpp"

namespace opsmith::sandbox {

/// Builds with the vendor's toolkit for `soc`, and runs through torch_npu on the cards of `find_cards`.
std::unique_ptr<Backend> make_cann_backend(const ExecutionContext& execution, Toolkit toolkit, const std::string& soc);

}  // namespace opsmith::sandbox
