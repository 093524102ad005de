#pragma once

#include <string_view>

#include "sandbox/candidates/candidate.hpp"

namespace opsmith::sandbox {

/// A Triton candidate's model is in `<operator>_generated.py`. Any name with this ending will do.
inline constexpr std::string_view kTritonEnding = "_generated.py";

std::string triton_file_for(const std::string& operator_name);
bool is_triton_file(const std::string& path);
bool imports_triton(const std::string& python);

/// Whether it is a Python file that imports Triton, or is named as a Triton candidate.
bool holds_triton(const fs::path& file);

/// `model_new_ascendc.py`, or else a Triton file: the first that mentions ModelNew, if any does. Empty without either.
std::string model_file_of(const Candidate& candidate);

/// Triton if its model is in a Triton file, or if it imports Triton and has no C++. Otherwise AscendC.
Language language_of(const Candidate& candidate);

/// Whether the folder holds a model's file of either language.
bool has_model_file(const fs::path& folder);

}  // namespace opsmith::sandbox
