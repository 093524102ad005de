#include "sandbox/operators/agent_task_files.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/candidate_folder.hpp"
#include "sandbox/candidates/source_text.hpp"
#include "sandbox/operators/case_file.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::sandbox {
namespace {

using Files = std::map<std::string, std::string>;

constexpr size_t kLeastShapes = 8;
constexpr size_t kShapesForEachHeldOut = 4;
constexpr size_t kMaxDocuments = 2000;
constexpr size_t kMaxDocumentBytes = 64 * base::kMiB;

std::string without_label(std::string text) {
  static const RE2 kLabel(R"re("uuid"\s*:\s*"[^"]*")re", RE2::Latin1);
  RE2::GlobalReplace(&text, kLabel, "");
  return text;
}

std::string shapes_in(const std::string& description) {
  static const RE2 kShapes(R"re((\[[\d, ]*\]|"axes"\s*:\s*\{[^}]*\}))re", RE2::Latin1);
  std::string shapes;
  re2::StringPiece rest = description;
  for (std::string shape; RE2::FindAndConsume(&rest, kShapes, &shape);) shapes += base::replace_all(shape, " ", "");
  return shapes;
}

std::string kind_of(const std::string& description) {
  static const RE2 kNumber(R"(-?\b\d[\d.]*(?:e[-+]?\d+)?\b|\s)", RE2::Latin1);
  std::string kind = without_label(description);
  RE2::GlobalReplace(&kind, kNumber, "");
  return kind;
}

struct SplitCases {
  std::vector<CaseLine> visible;
  std::vector<int> numbers;  ///< Of those, as a verdict counts them.
  std::vector<std::string> held_out;
};

SplitCases split_cases(const Operator& op) {
  std::vector<CaseLine> lines = op.case_lines();
  std::vector<std::string> texts;
  texts.reserve(lines.size());
  for (const CaseLine& line : lines) texts.push_back(line.text);
  const std::set<size_t> held_out = held_out_cases(texts);
  SplitCases cases;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (held_out.contains(i)) {
      cases.held_out.push_back(std::move(texts[i]));
    } else {
      cases.visible.push_back(std::move(lines[i]));
      cases.numbers.push_back(static_cast<int>(i + 1));
    }
  }
  return cases;
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; });
  return text;
}

/// Another file of cases, or a document that quotes a held-out one.
bool shows_cases(const fs::path& path, const std::string& content, const std::vector<std::string>& held_out) {
  if (held_out.empty() || !base::contains(content, "\"")) return false;
  if (base::contains(path.filename().native(), ".json") && base::contains(content, "\"inputs\"") &&
      base::contains(content, "\"shape"))
    return true;
  const std::string text = without_spaces(content);
  return std::ranges::any_of(held_out,
                             [&](const std::string& line) { return base::contains(text, without_spaces(line)); });
}

// A finished solution or an earlier result would be an answer key, and more cases would be the held-out ones.
bool is_for_the_agent(const Operator& op, const fs::path& path) {
  const std::string name = path.filename();
  if (is_editor_or_os_file(name) || name == "__pycache__" || path.extension() == ".safetensors") return false;
  if (std::error_code closed; fs::exists(path / ".opsmith", closed)) return false;  // An output folder.
  return path.parent_path() != op.file.parent_path() || op.format().is_document(op, path);
}

Files own_files(const Operator& op, const SplitCases& cases) {
  Files files;
  for (const fs::path& file : op.files()) {
    if (file != op.case_file) files[file.filename()] = base::read_file(file);
  }
  for (const std::string& name : case_file_names(op)) files[name] = op.format().cases_as_text(op, cases.visible);
  files[op.name + ".py"] = op.format().as_python(op);
  return files;
}

void add_documents(const Operator& op, const std::vector<std::string>& held_out, Files& files) {
  const fs::path folder = op.file.parent_path();
  const std::set<fs::path> answers = op.format().solution_files(op);
  size_t bytes = 0;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    // A link may lead to anything of the user's.
    const auto stays_inside = [&] { return base::is_within(fs::weakly_canonical(entry->path()), folder); };
    if (!is_for_the_agent(op, entry->path()) || !stays_inside() || answers.contains(entry->path())) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      bytes += entry->file_size();
      if (bytes > kMaxDocumentBytes || files.size() > kMaxDocuments) {
        throw base::Error("the documents beside {} exceed {} files or {} MiB; move some away", op.name, kMaxDocuments,
                          kMaxDocumentBytes / base::kMiB);
      }
      std::string content = base::read_file(entry->path());
      if (!shows_cases(entry->path(), content, held_out))
        files["task" / entry->path().lexically_relative(folder)] = std::move(content);
    }
  }
}

}  // namespace

std::set<size_t> held_out_cases(const std::vector<std::string>& descriptions) {
  std::vector<std::vector<size_t>> groups;  // Cases of one shape, in order of appearance.
  std::map<std::string, size_t> group_of;
  std::vector<std::string> kinds;
  std::map<std::string, int> visible;
  for (size_t i = 0; i < descriptions.size(); ++i) {
    const auto [entry, is_new] = group_of.emplace(shapes_in(descriptions[i]), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
    ++visible[kinds.emplace_back(kind_of(descriptions[i]))];
  }
  std::set<size_t> held_out;
  size_t held_groups = 0;
  for (size_t seen = 1; groups.size() >= kLeastShapes && seen <= groups.size(); ++seen) {
    if (held_groups >= seen / kShapesForEachHeldOut) continue;
    const std::vector<size_t>& group = groups[seen - 1];
    for (const size_t i : group) --visible[kinds[i]];
    if (std::ranges::all_of(group, [&](size_t i) { return visible[kinds[i]] > 0; })) {
      held_out.insert(group.begin(), group.end());
      ++held_groups;
    } else {
      for (const size_t i : group) ++visible[kinds[i]];
    }
  }
  return held_out;
}

Files agent_task_files(const Operator& op) {
  const SplitCases cases = split_cases(op);
  Files files = own_files(op, cases);
  add_documents(op, cases.held_out, files);
  return files;
}

std::string describe_case_numbers(const Operator& op) {
  const SplitCases cases = split_cases(op);
  if (cases.held_out.empty()) return "Cases count from 1, in the operator's order.";
  const std::vector<int>& numbers = cases.numbers;
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(numbers[first])
                                 : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::format("Held-out cases keep their numbers, so the entries of your {} are, in order, cases {}.",
                     op.case_file.filename().native(), base::headline(base::join(runs, ", "), 2 * base::kKiB));
}

std::string locate_in_task_files(const Operator& op, const std::vector<CaseFinding>& cases) {
  constexpr size_t kMostLocated = 3;
  if (cases.empty()) return "";
  const SplitCases split = split_cases(op);
  std::vector<std::string> places;
  for (const CaseFinding& each : std::span(cases).first(std::min(cases.size(), kMostLocated))) {
    if (std::cmp_greater(each.number, split.visible.size() + split.held_out.size())) continue;  // It is in no file.
    const auto found = std::ranges::find(split.numbers, each.number);
    const ptrdiff_t entry = found - split.numbers.begin() + 1;
    if (found == split.numbers.end()) {
      places.push_back(fmt::format("case {} is held out", each.number));
    } else if (entry != each.number) {
      places.push_back(fmt::format("case {} is entry {}", each.number, entry));
    }
  }
  if (places.empty()) return "";
  return fmt::format("in the agent's copy of {}, {}", op.case_file.filename().native(), base::join(places, ", "));
}

Files imported_task_files(const Operator& op, const Files& candidate) {
  PythonNames names;
  for (const auto& [path, content] : candidate) {
    if (path.ends_with(".py")) names.add(content);
  }
  const std::vector<std::string> case_names{"model.json", op.name + ".json", op.bare_name() + ".json"};
  const auto is_named = [&](const std::string& name) { return names.has_file(name); };
  if (!names.has_module("model") && !names.has_module(op.name) && std::ranges::none_of(case_names, is_named)) return {};

  Files files = own_files(op, split_cases(op));
  files.emplace("model.py", files.at(op.name + ".py"));
  if (const auto cases = files.find(op.case_file.filename()); cases != files.end()) {
    for (const std::string& name : case_names) files.emplace(name, cases->second);
  }
  if (op.name != "model" && !names.has_module(op.name)) files.erase(op.name + ".py");
  return files;
}

}  // namespace opsmith::sandbox
