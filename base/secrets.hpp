#pragma once

#include <string_view>

#include "base/text_rewriter.hpp"

namespace opsmith::base {

inline constexpr std::string_view kRedacted = "[REDACTED]";
/// What is shorter would also stand in honest text.
inline constexpr size_t kShortestSecret = 8;

/// A pattern of RE2's. Kernels and their logs are full of TILING_KEY and num_tokens, so few names count.
inline constexpr const char* kNameOfASecret =
    R"((?i:(?:api|access|secret|private|auth|refresh|session)[_-]?(?:key|token)|secret|passw(?:or)?d)|_TOKEN|["']token\\?["']|[?&]token)";

/// Replaces what has the form of a key, a token or a password, and returns how many. Text that is JSON stays JSON.
size_t redact_secrets(TextRewriter& rewriter);

}  // namespace opsmith::base
