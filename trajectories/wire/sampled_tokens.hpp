#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/json.hpp"

namespace opsmith::trajectories {

/// What a model read and wrote in one exchange, in its server's own token ids. Tokenising the text again need not give
/// these.
struct SampledTokens {
  std::vector<uint32_t> ids;  ///< The prompt's, and then the reply's.
  size_t prompt_length = 0;
  std::vector<float> logprobs;  ///< One for each of the reply's ids, or none at all.

  size_t reply_length() const { return ids.size() - prompt_length; }
  bool operator==(const SampledTokens&) const = default;
};

/// Collects them from a chat completion of vLLM or SGLang, or from its chunks.
class TokenCollector {
 public:
  void read(const Json& chunk, const Json& choice);

  /// Whether the reply had any ids.
  bool has_seen_ids() const { return !reply_.empty(); }
  /// None unless they are whole: a trainer could not tell that some are missing. `counted` is the number of tokens
  /// that the server says it wrote, or 0.
  std::optional<SampledTokens> whole(int64_t counted) const;

 private:
  void add_id(const Json& id, std::vector<uint32_t>& ids);
  void add_logprob(const Json& logprob);

  std::vector<uint32_t> prompt_;
  std::vector<uint32_t> reply_;
  std::vector<float> logprobs_;
  bool has_bad_id_ = false;
  bool has_bad_logprob_ = false;
};

}  // namespace opsmith::trajectories
