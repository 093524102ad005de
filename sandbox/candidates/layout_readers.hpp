#pragma once

#include <optional>

#include "sandbox/candidates/layout.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

// Each layout has a file here, and a row in the table in layout.cpp. Its reader returns nothing for a candidate that is
// not meant as that layout, and throws a Rejection for one that is, but lacks a part.

std::optional<Layout> read_operator_project_layout(const Candidate& candidate);
std::optional<Layout> read_pybind_layout(const Candidate& candidate);
std::optional<Layout> read_torch_ops_layout(const Candidate& candidate);
std::optional<Layout> read_asc_layout(const Candidate& candidate);

[[noreturn]] inline void reject_layout(const std::string& reason) {
  throw Rejection(Status::compile_error, reason);
}

std::vector<std::string> files_in(const Candidate& candidate, const fs::path& folder, const fs::path& extension);
std::string without_comments(std::string code);
/// Whether the source, or a file that it includes, has a TORCH_LIBRARY block.
bool registers_operators(const Candidate& candidate, const std::string& source);
/// The first argument of PYBIND11_MODULE. Empty if the source has none.
std::string module_name_in(const std::string& source);

}  // namespace opsmith::sandbox
