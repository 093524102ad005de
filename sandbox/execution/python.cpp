#include "sandbox/execution/python.hpp"

#include "base/error.hpp"
#include "base/headroom.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::sandbox {

Python Python::find(const std::string& requested, const Installation& installation) {
  const std::string chosen = requested.empty() ? base::environment_variable("OPSMITH_PYTHON") : requested;
  if (!chosen.empty()) {
    try {
      return probe(chosen, installation);
    } catch (const base::Error& failure) {
      throw base::Error("{} {}: {}; name a Python that has PyTorch", requested.empty() ? "OPSMITH_PYTHON" : "--python",
                        chosen, failure.what());
    }
  }
  std::string cause;
  for (const std::string& name : {std::string("python3"), installation.private_python().native()}) {
    try {
      return probe(name, installation);
    } catch (const base::Error& failure) {
      if (cause.empty()) cause = failure.what();
    }
  }
  throw base::Error(
      "python3 will not do ({}); give --python or OPSMITH_PYTHON one that has PyTorch; to make one, run "
      "python3 -m venv DIR && DIR/bin/pip install torch numpy",
      cause);
}

Python Python::probe(const std::string& name, const Installation& installation) {
  const auto program = base::find_program(name);
  if (!program) throw base::Error("there is no such program");
  // In the user's environment, because that is what decides where a shim or a virtual environment leads.
  const Outcome outcome = run_process(
      {{*program, "-B", installation.worker() / "describe_python.py"}, current_environment(), fs::current_path()},
      {.time_limit = std::chrono::seconds(60)});
  const std::string last_line = base::split(base::trim(outcome.output), '\n').back();
  if (!outcome.succeeded())
    throw base::Error("{}", last_line.empty() ? outcome.describe_end() : base::headline(last_line));
  const Json found = base::parse_json(last_line, "its answer");

  Python python;
  python.executable_ = base::text_member(found, "executable");
  python.packages_ = base::array_member(found, "packages");
  python.packages_.push_back(installation.worker().parent_path());
  python.folders_.assign(python.packages_.begin(), python.packages_.end());
  for (const Json& folder : base::array_member(found, "folders")) {
    if (folder != "/") python.folders_.emplace_back(folder.get<std::string>());
  }
  // The interpreter may be reached through links that lie outside all of those.
  for (fs::path link = python.executable_;; link = (link.parent_path() / fs::read_symlink(link)).lexically_normal()) {
    python.folders_.push_back(link);
    if (!fs::is_symlink(link)) break;
  }
  // On aarch64, PyTorch often loads only with libgomp preloaded.
  std::vector<std::string> preloaded =
      base::split(base::replace_all(base::environment_variable("LD_PRELOAD"), " ", ":"), ':');
  std::erase(preloaded, "");
  for (std::string& library : preloaded) {
    if (std::error_code absent; base::contains(library, "/") && fs::is_regular_file(library, absent))
      library = python.folders_.emplace_back(fs::canonical(library));
  }
  python.preloaded_ = base::join(preloaded, ":");
  python.library_path_ = base::text_member(found, "libraries");
  python.versions_ = base::text_member(found, "versions");
  python.identity_ = base::text_member(found, "identity");
  return python;
}

Environment Python::environment(const std::vector<fs::path>& first) const {
  std::vector<std::string> path(first.begin(), first.end());
  path.insert(path.end(), packages_.begin(), packages_.end());
  // Many workers run at once, on hosts with up to 192 cores.
  const size_t threads = std::min<size_t>(base::usable_cores(), 8);
  Environment variables{{"PYTHONPATH", base::join(path, ":")},
                        {"PYTHONDONTWRITEBYTECODE", "1"},
                        {"PYTHONHASHSEED", "0"},  // Some references seed their weights from a hash.
                        {"PYTHONUNBUFFERED", "1"},
                        {"PYTHONUTF8", "1"},
                        {"OMP_NUM_THREADS", std::to_string(threads)},
                        {"OMP_WAIT_POLICY", "PASSIVE"},  // Idle threads would spin on cores that others need.
                        {"TORCH_DEVICE_BACKEND_AUTOLOAD", "0"}};
  if (!library_path_.empty()) variables["LD_LIBRARY_PATH"] = library_path_;
  if (!preloaded_.empty()) variables["LD_PRELOAD"] = preloaded_;
  return variables;
}

Command Python::worker(const std::string& name, const std::vector<std::string>& arguments,
                       const std::vector<fs::path>& first) const {
  Command command{{executable_, "-m", "opsmith_worker." + name}, environment(first)};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace opsmith::sandbox
