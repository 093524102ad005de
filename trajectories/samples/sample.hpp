#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trajectories/wire/usage.hpp"

namespace opsmith::trajectories {

enum class Role { system, user, assistant, tool };

const char* name_of(Role role);

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  ///< A JSON object, spelt as `python_json` does.
};

struct Message {
  Role role = Role::user;
  std::string content;  ///< A reply's starts with its reasoning, in `<think>` tags.
  std::vector<ToolCall> calls;
  std::string call_id;     ///< Of a tool's result.
  bool is_copied = false;  ///< A reply that an earlier sample of the run has too.
  std::string model;
  Usage usage;
  int64_t at_ms = 0;
};

/// One conversation, or its stretch between two compactions. Every assistant's message in it is a model's,
/// but for a stand-in ending.
struct TrainingSample {
  std::string suffix;  ///< Tells it from the others of its run, such as "__sub_Explore"; empty for the main one.
  std::vector<Message> messages;
  std::string tools = "[]";  ///< As JSON, in OpenAI's form.
  std::string session;
  std::string agent;
  std::string parent_agent;
  std::string agent_type;
  bool is_sub_agent = false;
  int part = 1;
  bool has_stand_in_system = false;
  bool has_stand_in_ending = false;  ///< Its last reply is opsmith's, in the place of those that were cut away.
  size_t first_entry = 0;            ///< These two index the log that it was made from.
  size_t last_entry = 0;
  int64_t started_ms = 0;
  int64_t ended_ms = 0;
  Usage usage;  ///< Of all its replies.

  /// That of its last reply.
  std::string model() const;
  /// Of its texts and arguments.
  size_t bytes() const;
};

inline constexpr const char* kUnjudged = "UNJUDGED";
inline constexpr const char* kStandInSystem = "You write kernels for Huawei Ascend NPUs.";

/// Does nothing if the sample has a system prompt.
void add_stand_in_system(TrainingSample& sample, const std::string& prompt);

/// What a verdict counted, beyond its passes and failures.
struct CaseTotals {
  int cases = 0;
  int skipped = 0;
  int by_float64 = 0;
  int derived = 0;
  int derived_passed = 0;
  int derived_refused = 0;
};

/// The cost model's time for a kernel, and the least that moving its data takes. Neither is a measurement.
struct EstimatedTime {
  double microseconds = 0;
  double floor_microseconds = 0;
};

/// What is known of an attempt beside its words.
struct Provenance {
  std::string operator_name;
  int level = -1;  ///< Negative if it is not known.
  std::string benchmark;
  std::string agent;
  std::string model;
  std::string status = kUnjudged;
  std::string backend;
  std::string sandbox;
  std::string precision_rule;
  std::string checks;
  std::string soc;
  std::string language;  ///< Empty without a verdict.
  std::optional<double> speedup;
  std::optional<EstimatedTime> estimate;
  std::string given_kernel;  ///< "kept" or "changed", if the attempt started from the user's own.
  int cases_passed = 0;
  int cases_failed = 0;
  std::optional<CaseTotals> totals;  ///< None without a verdict, or from a manifest that lacks them.
  std::vector<std::string> skips;    ///< Each distinct reason for which a case was skipped.
  std::vector<std::string> hazards;
  std::vector<std::string> notes;
  std::string stale;  ///< Why the verdict no longer holds. Empty if it does.
  std::string message;
  int64_t started_ms = 0;
  std::string collection;  ///< Such as "CANN", if it came from a dated folder.

  bool passed() const { return status == "PASSED"; }
  bool is_emulator_only() const { return passed() && backend == "emulator"; }
  bool is_interpreted() const { return language == "triton" && backend == "emulator"; }
};

/// An attempt's samples.
struct AgentRun {
  Provenance provenance;
  std::vector<TrainingSample> samples;
};

/// A reply's reasoning, without its tags, and its text.
std::pair<std::string_view, std::string_view> split_reasoning(std::string_view content);

/// The sample's tool results in the order of the calls, for formats that have no ids.
std::vector<const Message*> in_order_of_calls(const TrainingSample& sample);

/// Runs of what does not belong in a file's name become `_`.
std::string safe_in_a_name(std::string text);

}  // namespace opsmith::trajectories
