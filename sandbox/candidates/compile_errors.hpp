#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

/// What fits in a verdict's message.
inline constexpr size_t kMostCompileErrorBytes = 5'800;

/// The errors in a log of clang's, bisheng's or GCC's, without those that follow from an earlier one. They share about
/// `most_bytes`, each keeping its most useful lines. A log in which no error has a file and line stays as it is.
std::string independent_errors(std::string_view log, size_t most_bytes = kMostCompileErrorBytes);

/// Whether a failed build's log says that a child of the compiler or of make was killed, and shows no mistake besides.
bool blames_a_killed_child(const std::string& log);
/// A candidate can have any line printed, but it needs a mistake to make the build fail. So a log that shows one
/// proves nothing against the machine.
bool shows_a_mistake(const std::string& log);

/// Lets a build go on past a source that does not compile, so that one verdict has the errors of all.
class CompileErrors {
 public:
  /// Runs the step, and keeps the Rejection that it throws.
  void gather(const std::function<void()>& step);
  bool any() const { return !mistakes_.empty() || !unsupported_.empty(); }
  /// A mistake outweighs what the emulator lacks, since a card would refuse it too.
  void reject_if_any() const;

 private:
  std::string mistakes_;
  std::string unsupported_;
};

/// The source is right, but only a later toolkit can build it.
class OldToolkit : public Rejection {
 public:
  using Rejection::Rejection;
};

}  // namespace opsmith::sandbox
