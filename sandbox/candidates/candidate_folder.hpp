#pragma once

#include "sandbox/candidates/solution.hpp"

namespace opsmith::sandbox {

inline constexpr size_t kMaxSourceFiles = 256;
inline constexpr size_t kMaxSourceBytes = 16 * base::kMiB;
inline constexpr int kMaxSourceDepth = 8;

/// Whether an editor or an operating system left this file or folder, such as `._add.cpp` or `add.cpp~`.
bool is_editor_or_os_file(const fs::path& name);

/// Whether it is named as text that a model may read, such as a table of tilings.
bool is_text_data(const fs::path& name);

/// What read_candidate takes: the model, the sources under `kernel/`, and the modules, headers and text files that
/// those name. A note lists the other sources beside them, and what they name but cannot have.
Solution read_candidate_folder(const fs::path& folder);

/// A Triton candidate by its model's file, which may have any name and lie among others.
Solution read_triton_file(const fs::path& file);

}  // namespace opsmith::sandbox
