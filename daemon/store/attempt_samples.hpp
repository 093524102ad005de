#pragma once

#include "base/sqlite.hpp"
#include "trajectories/samples/passing_samples.hpp"

// The one rule that turns an attempt into samples, for agent_dataset/, the exports and the page.
namespace opsmith::daemon {

/// The note of a round whose sources are not those that its agent left. Stores hold it, so its words must stay.
inline constexpr const char* kChangedAfterTry =
    "this is a version that the agent tried, and then changed for the worse";

/// What state.db says of an attempt's conversation.
struct ConversationSpan {
  trajectories::RecordedAttempt attempt;
  int64_t until_ms = INT64_MAX;  ///< The end of the round that its verdict is about, if anything may follow that.
  std::optional<trajectories::PassingRound> pass;
  bool keeps_given_kernel = false;  ///< Then the verdict is not about the agent's work, which gives no sample.

  /// From a state.db of any format. None if that has no such attempt.
  static std::optional<ConversationSpan> read(base::Database& state, int64_t attempt);

  /// From when on the recording's rows with this attempt's id are its own. None if they are another attempt's.
  std::optional<int64_t> start_in(trajectories::Recording& recording) const;
};

trajectories::AttemptSamples attempt_samples(trajectories::Recording& recording, const ConversationSpan& span,
                                             bool takes_unfinished = false);

/// Makes a sample what agent_dataset/ has: redacted, and with a system prompt.
void prepare_to_publish(trajectories::TrainingSample& sample);

}  // namespace opsmith::daemon
