#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "trajectories/recording/recording.hpp"
#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

/// Tokens that a trainer can take in one pass: every reply in it was drawn after exactly the ids that precede it.
struct TokenSequence {
  struct Reply {
    size_t start = 0;  ///< These two index `ids`.
    size_t end = 0;
    int64_t at_ms = 0;
    std::vector<float> logprobs;
  };

  std::vector<uint32_t> ids;
  std::vector<Reply> replies;  ///< Never empty. Either all have log-probs or none has.
  std::string model;
  std::string sampling;  ///< As JSON, or empty.
};

/// A training sample with its tokens.
struct Trace {
  TrainingSample sample;
  std::vector<TokenSequence> sequences;
  size_t replies_without_tokens = 0;
};

/// All of a log's samples, uncut. A reply is in one sequence at most.
std::vector<Trace> traces_of(const ExchangeLog& log, const std::function<Draw(int64_t exchange)>& draw_of);

}  // namespace opsmith::trajectories
