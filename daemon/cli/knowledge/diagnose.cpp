#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/attempt/failure_diagnoser.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/knowledge/cases.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {
namespace {

/// Any file that can be read will do: a pipe, or a log that is still growing.
void read_log(const std::string& name, skills::Triage& triage) {
  const base::Fd file(name == "-" ? ::dup(STDIN_FILENO)
                                  : ::open(typed_path(name, "LOG").c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) base::throw_errno("read", name);
  std::string chunk(256 * base::kKiB, '\0');
  for (ssize_t size = 0; (size = ::read(file.get(), chunk.data(), chunk.size())) != 0;) {
    if (size > 0) {
      triage.add({chunk.data(), static_cast<size_t>(size)});
    } else if (errno == EISDIR) {
      throw base::Error("{0} is a folder; name the logs in it, as in: opsmith diagnose {0}/*.log", name);
    } else if (errno != EINTR) {
      base::throw_errno("read", name);
    }
  }
  triage.end_file();
}

}  // namespace

int diagnose_command(Arguments arguments) {
  Flags flags("diagnose",
              "opsmith diagnose LOG... names the phase of a failure, its first error, the skill for it and cases like "
              "it.\nSeveral logs are read as one. With - or none, it reads standard input.");
  flags.repeatable("log", "LOG", "");
  flags.value("--complaint", "TEXT", "What is wrong, in your words; with this, a log is optional");
  flags.value("--top", "N", "The most cases to show (default 3)");
  flags.toggle("--json", "Print JSON");
  flags.toggle("--no-summary", "Leave no summary for opsmith cases close");
  if (!flags.parse(arguments)) return kExitDone;
  const auto most = static_cast<size_t>(flags.number("--top", 3, 1, 100));
  std::vector<std::string> logs = flags.texts("log");
  if (logs.empty() && !flags.has("--complaint")) {
    if (::isatty(STDIN_FILENO) != 0)
      throw base::Error("give a log, pipe one in, or say what is wrong with --complaint");
    logs = {"-"};
  }

  const skills::KnowledgePaths knowledge = find_knowledge();
  const skills::Rules rules = knowledge.rules();
  const skills::Library library = read_library(knowledge);
  skills::Triage triage(rules);
  for (const std::string& log : logs) read_log(log, triage);
  skills::Diagnosis diagnosis{triage.finish(base::printable(flags.text("--complaint"))), {}};
  diagnosis.cases = skills::rank_cases(diagnosis.findings, library);
  diagnosis.cases.resize(std::min(diagnosis.cases.size(), most));

  std::string summary;
  try {
    if (!flags.has("--no-summary"))
      summary = skills::DiagnosisStore(knowledge).summarise(diagnosis, base::headline(base::join(logs, " "), 500));
  } catch (const std::exception& failure) {
    print_warning(fmt::format("no summary was kept: {}", failure.what()));
  }
  if (flags.has("--json")) {
    OrderedJson json = skills::to_json(diagnosis);
    json["summary"] = summary.empty() ? OrderedJson() : OrderedJson(summary);
    fmt::print("{}\n", base::dump(json, 2));
    return kExitDone;
  }
  fmt::print("{}", skills::to_text(diagnosis));
  if (!summary.empty()) fmt::print("\nWhen you know the fix: opsmith cases close {} --fix '...'\n", summary);
  return kExitDone;
}

}  // namespace opsmith::daemon
