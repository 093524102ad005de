#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sandbox/judge/verdict.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::sandbox {

/// Of cases described by these texts, those that only a verdict sees: a quarter of the shapes, if there are eight or
/// more. Each stays visible unless another shows its ranks, dtypes and words.
std::set<size_t> held_out_cases(const std::vector<std::string>& descriptions);

/// What an agent is given of an operator, by relative path. `<name>.py` has the reference's `Model`; held-out cases
/// are left out; and documents and sources that lie beside the operator are under `task/`.
std::map<std::string, std::string> agent_task_files(const Operator& op);

/// A sentence for the agent on how the entries of its copy of the cases are numbered.
std::string describe_case_numbers(const Operator& op);
/// Says where the first of these cases are in that copy. Empty if each is the entry of its own number.
std::string locate_in_task_files(const Operator& op, const std::vector<CaseFinding>& cases);

/// The task's files, for a candidate that imports it as `model` or by the operator's name; otherwise none. They are
/// from `agent_task_files`, so no held-out case is among them.
std::map<std::string, std::string> imported_task_files(const Operator& op,
                                                       const std::map<std::string, std::string>& candidate);

}  // namespace opsmith::sandbox
