#include "daemon/export/cann_bench_export.hpp"

#include <re2/re2.h>

#include <map>
#include <optional>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/export/kernel_work.hpp"
#include "sandbox/candidates/layout.hpp"
#include "sandbox/candidates/rtc_build.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "sandbox/cann/cmake_lists.hpp"
#include "sandbox/cann/toolkit.hpp"
#include "sandbox/installation.hpp"
#include "sandbox/operators/agent_task_files.hpp"
#include "sandbox/operators/cann_bench_proto.hpp"

namespace opsmith::daemon {
namespace {

struct SubmittedKernel {
  StoreReader::Version version;
  trajectories::Provenance origin;
  sandbox::CannBenchProto proto;
  std::optional<sandbox::Layout> layout;  ///< None for Triton.
};

/// The judge's own, with variables for what only the machine that builds it knows.
std::string submitted_cmake_lists(const sandbox::Layout& layout) {
  const auto under = [](const std::string& variable, std::vector<std::string> paths) {
    for (std::string& path : paths) path.insert(0, '@' + variable + "@/");
    return paths;
  };
  std::vector<std::string> includes = under("CMAKE_SOURCE_DIR", layout.include_folders);
  for (const std::string& folder :
       under("ASCEND_CANN_PACKAGE_PATH", {"include", "include/experiment/runtime", "include/experiment/msprof"}))
    includes.push_back(folder);
  std::string text = cmake_lists(sandbox::DirectLaunchProject{.ascendc_cmake = "@ASCENDC_RULES@",
                                                              .kernels = under("CMAKE_SOURCE_DIR", layout.kernels),
                                                              .hosts = under("CMAKE_SOURCE_DIR", layout.hosts),
                                                              .include_folders = includes,
                                                              .compile_flags = {"@TORCH_COMPILE@"},
                                                              .link_flags = {"@TORCH_LINK@"}});
  RE2::GlobalReplace(&text, R"re("@(TORCH_\w+)@")re", R"(${\1})");  // Lists, and so without quotes.
  RE2::GlobalReplace(&text, R"re("@(\w+)@)re", R"("${\1})");
  return text;
}

/// What build_wheel.py and the package need to know.
OrderedJson describe_submitted(const SubmittedKernel& kernel) {
  using sandbox::LayoutKind;
  // Like a kernel in the rtc layout, one in Triton is compiled at its first call.
  const sandbox::Layout layout = kernel.layout.value_or(sandbox::Layout{.kind = LayoutKind::rtc});
  OrderedJson about{{"build", layout.kind == LayoutKind::rtc   ? "none"
                              : layout.kind == LayoutKind::asc ? "bisheng"
                                                               : "cmake"},
                    {"module", layout.module},
                    {"soc", kernel.origin.soc}};
  for (const auto& [name, otherwise] : kernel.proto.arguments) about["parameters"][name] = otherwise;
  if (layout.kind != LayoutKind::asc) return about;
  about["arguments"] =
      OrderedJson::array({layout.kernels.at(0), "--npu-arch=" + sandbox::architecture_of(kernel.origin.soc)});
  for (const std::string& folder : layout.include_folders) about["arguments"].push_back("-I" + folder);
  return about;
}

class CannBenchExport {
 public:
  explicit CannBenchExport(ExportJob& job) : job_(job) {}

  void consider(const StoreReader::Entry& entry, const Work& work, const trajectories::Sources& task) {
    if (!job_.filter.passes(task.contains(sandbox::kCannBenchProtoFile) ? "" : "of another benchmark")) return;
    const StoreReader::Version* best = nullptr;
    for (const StoreReader::Version& version : work.versions) {
      if (is_verified(version) && (best == nullptr || is_faster(version, *best))) best = &version;
    }
    if (best == nullptr) return void(job_.filter.passes("without a verified kernel"));
    SubmittedKernel kernel{*best, work.origin_of(*best)};
    if (!job_.filter.passes(job_.filter.reject_by_verdict(kernel.origin, false))) return;
    if (!job_.filter.passes(read_submitted_layout(kernel))) return;

    // The agent's copy of the task is an operator too, and outlives the checkout.
    const base::ScratchDir scratch(fs::temp_directory_path(), "opsmith-task-");
    const fs::path folder = scratch.path() / fs::path(entry.name).filename();
    sandbox::write_candidate(task, folder);
    kernel.proto = sandbox::CannBenchProto::read(folder / sandbox::kCannBenchProtoFile);
    sandbox::Candidate& files = kernel.version.files;
    files.merge(sandbox::imported_task_files(sandbox::open_operator(folder), files));
    if (kernel.layout) sandbox::add_rtc_launcher(files, installation_);

    const auto [rival, is_new] = kernels_.try_emplace(kernel.proto.function, kernel);
    if (is_new) return;
    job_.filter.passes("with a better kernel for the same operator");
    if (is_faster(kernel.version, rival->second.version)) rival->second = std::move(kernel);
  }

  void finish() {
    OrderedJson operators = OrderedJson::object();
    for (auto& [function, kernel] : kernels_) {
      operators[function] = describe_submitted(kernel);
      if (operators[function]["build"] == "cmake")
        kernel.version.files["CMakeLists.txt"] = submitted_cmake_lists(kernel.layout.value());
      add_kernel(function, kernel);
    }
    job_.folder.add_side_file("cann_bench/operators.json", base::dump(operators, 2) + '\n');
    const fs::path frame = installation_.resources / "submission";
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(frame)) {
      if (entry.is_regular_file())
        job_.folder.add_side_file(entry.path().lexically_relative(frame), base::read_file(entry.path()));
    }
    job_.folder.add_side_file("cann_bench/_judge/__init__.py", "");
    for (const char* module : {"loading", "models", "build_flags"}) add_worker_module(module);
  }

 private:
  /// Returns why the kernel is left out, if it is.
  static std::string read_submitted_layout(SubmittedKernel& kernel) try {
    if (sandbox::language_of(kernel.version.files) == sandbox::Language::triton) return "";
    kernel.layout = sandbox::read_layout(kernel.version.files);
    return kernel.layout->kind == sandbox::LayoutKind::operator_project
               ? "in the operator_project layout, which would need an installer"
               : "";
  } catch (const sandbox::Rejection&) {
    return "in no AscendC layout";
  }

  void add_kernel(const std::string& function, SubmittedKernel& kernel) {
    static const RE2 kLibrary(R"(\bTORCH_LIBRARY\s*\(\s*(\w+))", RE2::Latin1);
    job_.redact(kernel.origin);
    const std::string model_file = sandbox::model_file_of(kernel.version.files);
    for (const auto& [path, content] : kernel.version.files) {
      const std::string name = fmt::format("cann_bench/operators/{}/{}", function, path);
      if (path == model_file) {
        job_.folder.add_file(name, content, to_json(kernel.origin));
      } else {
        job_.folder.add_side_file(name, content);
      }
      std::string library;
      if (!RE2::PartialMatch(content, kLibrary, &library)) continue;
      if (const std::string& first = libraries_.try_emplace(library, function).first->second; first != function) {
        job_.warn(fmt::format("{} and {} both define torch.ops.{}, so one process can call only one of them", first,
                              function, library));
      }
    }
    job_.count(kernel.origin, {});
  }

  /// With those that it imports, so that a kernel is loaded just as it was judged.
  void add_worker_module(const std::string& module) {
    static const RE2 kImport(R"((?m)^\s*from \.(\w*) import ([\w, ]*))");
    if (!worker_modules_.insert(module).second) return;
    const std::string source = base::read_file(installation_.worker() / (module + ".py"));
    job_.folder.add_side_file(fmt::format("cann_bench/_judge/{}.py", module), source);
    re2::StringPiece rest = source;
    for (std::string from, names; RE2::FindAndConsume(&rest, kImport, &from, &names);) {
      for (const std::string& name : base::split(from.empty() ? names : from, ','))
        add_worker_module(std::string(base::trim(name)));
    }
  }

  ExportJob& job_;
  sandbox::Installation installation_ = sandbox::Installation::locate();
  std::map<std::string, SubmittedKernel> kernels_;  ///< By function.
  std::map<std::string, std::string> libraries_;    ///< The first function that defines each.
  std::set<std::string> worker_modules_;
};

}  // namespace

void export_cann_bench(ExportJob& job, const fs::path& benchmark) {
  CannBenchExport submission(job);
  for (const StoreReader::Entry& entry : job.entries()) {
    const std::optional<Work> work = read_work(job, entry, benchmark);
    if (const auto task = work ? entry.reader->task(entry, benchmark) : std::nullopt)
      submission.consider(entry, *work, *task);
  }
  submission.finish();
}

}  // namespace opsmith::daemon
