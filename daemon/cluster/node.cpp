#include "daemon/cluster/node.hpp"

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/cann/cards.hpp"
#include "sandbox/jail/process.hpp"

namespace opsmith::daemon {
namespace {

/// Empty if the node lacks the command.
std::string ask_slurm(std::vector<std::string> words) {
  const std::optional<fs::path> program = base::find_program(words.front());
  if (!program) return "";
  words.front() = *program;
  return sandbox::run_process({words, sandbox::current_environment()}, {.time_limit = std::chrono::seconds(30)}).output;
}

}  // namespace

Node Node::of_this_job() {
  Node node{base::environment_variable("SLURMD_NODENAME"), base::environment_variable("SLURM_JOB_ID")};
  if (node.name.empty() || node.job.empty())
    throw base::Error("a worker is for Slurm to start; use opsmith run --cluster slurm");
  return node;
}

int Node::find_card() const {
  const std::vector<sandbox::Card> cards = sandbox::find_cards();
  if (cards.empty()) throw base::Error("the job may open no /dev/davinci<N>; check --slurm-gres and gres.conf");
  if (cards.size() == 1) return 0;
  // Without ConstrainDevices a job sees every card, and Slurm sets no variable for a generic resource.
  const std::string description = ask_slurm({"scontrol", "--details", "show", "job", job});
  size_t index = 0;
  if (RE2::PartialMatch(description, R"(\(IDX:(\d+)\))", &index) && index < cards.size()) return cards[index].id;
  throw base::Error(
      "the job sees {} cards, and Slurm does not say which is its own; list them all with File= in gres.conf, and set "
      "ConstrainDevices=yes",
      cards.size());
}

void Node::cancel_job() const {
  ask_slurm({"scancel", job});
}

}  // namespace opsmith::daemon
