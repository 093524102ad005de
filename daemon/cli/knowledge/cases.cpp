#include "daemon/cli/knowledge/cases.hpp"

#include <algorithm>
#include <array>

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/attempt/failure_diagnoser.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/subcommands.hpp"

namespace opsmith::daemon {
namespace {

OrderedJson case_row(const skills::KnownFailure& entry) {
  OrderedJson row{{"id", entry.id},           {"topic", entry.topic},   {"kind", entry.kind},
                  {"status", entry.status},   {"phases", entry.phases}, {"title", entry.title},
                  {"symptom", entry.symptom}, {"cause", entry.cause},   {"fix", entry.fix},
                  {"file", entry.file}};
  if (entry.is_learned()) row["diff"] = entry.diff;
  if (!entry.frame.empty())
    row["reproduction"] = {{"frame", entry.frame}, {"wrong", entry.wrong}, {"right", entry.right}};
  return row;
}

void list_open_diagnoses(bool as_json) {
  const skills::DiagnosisStore diagnosis_store(find_knowledge());
  Json rows = Json::array();
  for (const std::string& id : diagnosis_store.summary_ids()) {
    const Json summary = diagnosis_store.summary(id);
    if (base::text_member(summary, "state") != "open") continue;
    const std::string words = base::text_member(summary, "error") + base::text_member(summary, "words");
    if (as_json) rows.push_back(summary);
    if (!as_json) fmt::print("{}  {:15}{}\n", id, base::text_member(summary, "phase"), base::headline(words, 100));
  }
  if (as_json) fmt::print("{}\n", base::dump(rows, 2));
}

int list_cases(Flags& flags, Arguments arguments) {
  flags.value("words", "WORDS", "Only cases that have this text");
  flags.value("--topic", "NAME", "Only this folder, such as ge or ascendc/kernel");
  flags.toggle("--open", "List instead the diagnoses that nobody has closed");
  flags.toggle("--json", "Print JSON");
  if (!flags.parse(arguments)) return kExitDone;
  if (flags.has("--open")) {
    list_open_diagnoses(flags.has("--json"));
    return kExitDone;
  }
  const skills::Library library = read_library(find_knowledge());
  OrderedJson rows = OrderedJson::array();
  for (const skills::KnownFailure& entry : library.cases()) {
    const std::string text = skills::describe(entry) + entry.symptom + base::join(entry.keywords, "\n");
    if (flags.has("--topic") && !base::is_within(entry.topic, flags.text("--topic"))) continue;
    if (!base::contains(base::lower_case(text), base::lower_case(flags.text("words")))) continue;
    rows.push_back(case_row(entry));
    if (!flags.has("--json")) fmt::print("{:32} {:24} {}\n", entry.id, entry.topic, entry.title);
  }
  if (flags.has("--json")) fmt::print("{}\n", base::dump(rows, 2));
  if (!flags.has("--json") && rows.empty()) fmt::print("no match\n");
  return kExitDone;
}

int show_case(Flags& flags, Arguments arguments) {
  flags.value("id", "ID", "Of a case, or of a diagnosis");
  flags.value("--source", "wrong|right", "Print the source that reproduces the case, or the same mended");
  flags.toggle("--json", "Print JSON");
  if (!flags.parse(arguments)) return kExitDone;
  const std::string id = flags.required("id");
  const skills::KnowledgePaths knowledge = find_knowledge();
  if (const Json summary = skills::DiagnosisStore(knowledge).summary(id); !summary.is_null()) {
    fmt::print("{}\n", base::dump(summary, 2));
    return kExitDone;
  }
  const skills::Library library = read_library(knowledge);
  const skills::KnownFailure* entry = library.find(id);
  if (entry == nullptr) throw base::Error("there is no case or diagnosis {}; see opsmith cases list", id);
  if (flags.has("--source")) {
    if (entry->frame.empty()) throw base::Error("{} has no reproduction", id);
    const bool is_wrong = flags.choice("--source", {"wrong", "right"}) == "wrong";
    fmt::print("{}", knowledge.framed(*entry, is_wrong ? entry->wrong : entry->right));
  } else if (flags.has("--json")) {
    fmt::print("{}\n", base::dump(case_row(*entry), 2));
  } else {
    fmt::print("{}", skills::describe(*entry));
    for (const auto& [label, text] :
         {std::pair("Symptom", entry->symptom), std::pair("Wrong", entry->wrong), std::pair("Right", entry->right),
          std::pair("Phases", base::join(entry->phases, ", ")), std::pair("File", entry->file.native())}) {
      if (!text.empty()) fmt::print("  {}: {}\n", label, base::replace_all(text, "\n", "\n    "));
    }
  }
  return kExitDone;
}

int new_case(Flags& flags, Arguments arguments) {
  flags.value("id", "ID", "Such as ge-001");
  flags.value("--title", "TEXT", "One line");
  flags.value("--cause", "TEXT", "Why it happens");
  flags.value("--fix", "TEXT", "What to do");
  flags.value("--symptom", "TEXT", "The error as a log has it");
  flags.repeatable("--sign", "REGEX", "A pattern that marks the error");
  flags.repeatable("--keyword", "WORD", "A word that a question about it would have");
  flags.repeatable("--phase", "PHASE", "Where it can happen (default: anywhere)");
  flags.value("--kind", "incident|knowledge", "One failure, or advice on a class of them (default incident)");
  flags.value("--status", "STATUS", "verified (the default), unreproduced, workaround or unverified");
  flags.value("--topic", "NAME", "Its folder, such as ge (default: local)");
  if (!flags.parse(arguments)) return kExitDone;
  Json fields{{"id", flags.required("id")},
              {"kind", flags.text("--kind", "incident")},
              {"status", flags.text("--status", "verified")}};
  for (const std::string name : {"title", "cause", "fix"}) fields[name] = flags.required("--" + name);
  if (flags.has("--symptom")) fields["symptom"] = flags.text("--symptom");
  for (const std::string name : {"sign", "keyword", "phase"}) {
    if (flags.has("--" + name)) fields[name + 's'] = flags.texts("--" + name);
  }
  fmt::print("{}\n",
             skills::DiagnosisStore(find_knowledge()).add_case(fields, flags.text("--topic", "local")).native());
  return kExitDone;
}

int validate_cases(Flags& flags, Arguments arguments) {
  flags.repeatable("path", "PATH", "");
  if (!flags.parse(arguments)) return kExitDone;
  const skills::KnowledgePaths knowledge = find_knowledge();
  std::vector<fs::path> paths;
  for (const std::string& text : flags.texts("path")) {
    paths.push_back(typed_path(text, "PATH"));
    if (!fs::exists(paths.back())) throw base::Error("{} does not exist", text);
  }
  if (paths.empty()) knowledge.rules();
  const skills::Library library = paths.empty() ? knowledge.library() : skills::Library(knowledge.schema(), paths);
  for (const std::string& fault : library.faults()) print_error(fault);
  if (library.cases().empty() && library.faults().empty()) throw base::Error("there is no .yaml file there");
  fmt::print("{} valid, {} not\n", base::count_of(library.cases().size(), "case"), library.faults().size());
  return library.faults().empty() ? kExitDone : kExitBadInput;
}

int count_cases(Flags& flags, Arguments arguments) {
  flags.toggle("--json", "Print JSON");
  if (!flags.parse(arguments)) return kExitDone;
  const skills::KnowledgePaths knowledge = find_knowledge();
  const skills::Library library = read_library(knowledge);
  const skills::DiagnosisStore diagnosis_store(knowledge);
  std::map<std::string, std::map<std::string, int>> groups{{"diagnoses", {{"open", 0}}}};
  for (const skills::KnownFailure& entry : library.cases()) {
    ++groups["topics"][entry.topic];
    ++groups["kinds"][entry.kind];
    ++groups["statuses"][entry.status];
  }
  for (const std::string& id : diagnosis_store.summary_ids())
    ++groups["diagnoses"][base::text_member(diagnosis_store.summary(id), "state")];

  OrderedJson json{{"cases", library.cases().size()}, {"use", OrderedJson::object()}};
  std::string text = base::count_of(library.cases().size(), "case") + '\n';
  for (const auto& [group, counts] : groups) {
    json[group] = counts;
    std::vector<std::string> parts;
    for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {}", name, count));
    text += fmt::format("{}: {}\n", group, base::join(parts, ", "));
  }
  for (const auto& [id, tally] : diagnosis_store.usage_counts()) {
    if (json["use"].empty()) text += "\n shown  helped\n";
    json["use"][id] = {{"shown", tally.shown}, {"helped", tally.helped}};
    text += fmt::format("{:6}  {:6}  {}\n", tally.shown, tally.helped, id);
  }
  fmt::print("{}", flags.has("--json") ? base::dump(json, 2) + '\n' : text);
  return kExitDone;
}

int close_diagnosis(Flags& flags, Arguments arguments) {
  flags.value("id", "ID", "Of a diagnosis; see opsmith cases list --open");
  flags.value("--fix", "TEXT", "What really fixed it; this becomes a new case");
  flags.value("--cause", "TEXT", "Why it happened");
  flags.value("--title", "TEXT", "For the new case");
  flags.value("--case", "ID", "Or the case that was right");
  if (!flags.parse(arguments)) return kExitDone;
  const skills::Resolution resolution{flags.text("--fix"), flags.text("--cause"), flags.text("--title"),
                                      flags.text("--case")};
  const std::string id = flags.required("id");
  if (base::trim(resolution.fix).empty() && resolution.case_id.empty())
    throw base::Error("say what fixed it with --fix TEXT, or which case was right with --case ID");
  fmt::print("Closed {} with the case {}\n", id, skills::DiagnosisStore(find_knowledge()).close(id, resolution));
  return kExitDone;
}

}  // namespace

skills::Library read_library(const skills::KnowledgePaths& knowledge) {
  skills::Library library = knowledge.library();
  for (const std::string& fault : library.faults()) print_warning("left out " + fault);
  return library;
}

int cases_command(Arguments arguments) {
  static constexpr auto kChoices = std::to_array<Subcommand>({
      {"list", "List or search the cases", list_cases},
      {"show", "Print one case, or the summary of a diagnosis", show_case},
      {"new", "Add a case of your own", new_case},
      {"validate", "Check the files or folders given, or else every case and the rules", validate_cases},
      {"stats", "Count the cases, and how often each was shown and helped", count_cases},
      {"close", "Record the real fix for a diagnosis", close_diagnosis},
  });
  return run_subcommand("cases", kChoices, arguments);
}

}  // namespace opsmith::daemon
