#include "sandbox/candidates/forbidden.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "sandbox/candidates/elf_imports.hpp"
#include "sandbox/candidates/layout.hpp"
#include "sandbox/candidates/source_text.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kVendors = "the vendor's operators may not do a candidate's work";
constexpr const char* kJudges = "the judge and the emulator are not a candidate's to touch";
constexpr const char* kUnwatched = "it would get round the list of what PyTorch may do";
constexpr const char* kHostWork = "host code may not start threads or processes, load code, or use files and sockets";

enum class In { python, python_of_kernels, cpp, imports, emulator_imports };

struct Ban {
  In where;
  const char* pattern;
  const char* reason;
};

constexpr auto kBans = std::to_array<Ban>({
    {In::python,
     R"(\b_?opsmith_(?:worker|npu|device|copies|emulator)\w*|\bemulator_counters\b|torch_npu\.(?:_native\b|emulator_\w+))",
     kJudges},
    {In::python, R"(\b(?:__subclasses__|__globals__|__closure__|__self__|f_back|f_locals|f_globals|tb_frame)\b)",
     kJudges},
    {In::python_of_kernels, R"(\bTRITON_INTERPRET\b|\btriton\.(?:_C\b|runtime\.interpreter)|\bInterpretedFunction\b)",
     "a kernel must be compiled for the device, and the judge chooses how"},
    {In::python_of_kernels, R"(\btorch_npu\.npu_\w+|\bfrom torch_npu import npu_\w+|\bvllm\w*)", kVendors},
    {In::python_of_kernels,
     R"(\b(?:_python_dispatch|_DisableTorchDispatch|no_dispatch|\w*_dispatch_(?:stack|mode|tls\w*)|\w*DispatchKey\w*Guard|)"
     R"(_op_dk|redispatch|_mode_utils|cpp_extension|load_inline)\b|\b(?:Library|impl)\(\s*["']aten)",
     kUnwatched},
    {In::cpp,
     R"(\b(?:opsmith_device|OPSMITH)_\w+|\b(?:opsmith|emulator)\s*::|\bAscendC\s*::\s*emulator\b|)"
     R"(\bnamespace\s+(?:opsmith|emulator)\b|[<"]opsmith/|opsmith/emulator/)",
     kJudges},
    {In::cpp, R"(\b(?:aclnn[A-Z]\w*|aclop(?:Compile|Execute)\w*)|\b(?:op_api|acl_op|op_plugin|custom_ops|l0op)::\w+)",
     kVendors},
    {In::cpp,
     R"(\bat::(?:native|redispatch)::\w+|\b(?:ExcludeDispatchKeyGuard|ForceDispatchKeyGuard|TorchDispatchModeTLS|)"
     R"(tls_set_dispatch_key_\w+|callBoxedForDispatchKey|redispatchBoxed)\b|TORCH_LIBRARY_IMPL\(\s*(?:aten|_)\s*,)",
     kUnwatched},
    {In::cpp,
     R"(\bstd::(?:j?thread|async)\b|\b(?:pthread_create|dlopen|dlsym|mprotect|popen|syscall|recvmsg|sendmsg)\s*\(|)"
     R"(\b(?:py|pybind11)::(?:exec|eval|module_?::import)\b|\bPy(?:Run|Import|Eval_GetFrame)\w*)",
     kHostWork},
    {In::imports, R"(^(?:aclnn[A-Z]\w*|aclop(?:Compile|Execute)\w*))", kVendors},
    {In::imports, "^timer_create$", kHostWork},  // The one way to SIGKILL that the jail's filter cannot see.
    {In::imports, R"(^_ZN2at4_ops\w+10redispatchE\w*|^_ZN3c104impl20TorchDispatchModeTLS\w*pop_stack\w*)", kUnwatched},
    {In::emulator_imports,
     R"(^opsmith_device_\w+|^_ZN7opsmith8emulator\d+(?:AllMemoryOpen|set_launch_hook|run_blocks)\w*)", kJudges},
    {In::emulator_imports,
     R"(^(?:dlm?open|dlv?sym|pkey_mprotect|mprotect|mremap|pthread_create|v?fork|clone|popen|system|posix_spawnp?|execv\w*|)"
     R"(f?open(?:at)?(?:64)?|recvmsg|sendmsg|sigaction|_ZNSt6thread15_M_start_thread\w*|_ZNSt13basic_filebuf\w*4open\w*)$)",
     kHostWork},
});

RE2::Options byte_options() {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);
  return options;
}

/// Without the headers that nothing includes, and the build files, which are never run.
Candidate files_in_use(const Candidate& candidate, Language language) {
  Candidate used;
  const Layout layout = language == Language::ascendc ? read_layout(candidate) : Layout();
  for (const auto& sources : {layout.hosts, layout.kernels}) {
    for (const std::string& source : sources) used.merge(files_of_unit(candidate, source));
  }
  for (const auto& file : candidate) {
    const fs::path name = fs::path(file.first).filename();
    const bool is_source = name.extension() == ".py" || name.extension() == ".cpp";
    if (name == "setup.py" || name == "CMakeLists.txt" || name.extension() == ".cmake") {
      used.erase(file.first);
    } else if (is_source) {
      used.insert(file);
    }
  }
  return used;
}

/// Blanks the lines that `other` has too.
std::string without_lines_of(const std::string& text, const std::string& other) {
  std::set<std::string, std::less<>> known;
  for (const std::string& line : base::split(other, '\n')) known.emplace(base::trim(line));
  std::vector<std::string> lines = base::split(text, '\n');
  for (std::string& line : lines) {
    if (known.contains(base::trim(line))) line.assign(line.size(), ' ');
  }
  return base::join(lines, "\n");
}

struct Use {
  std::string name;
  size_t offset = 0;
  const char* reason = nullptr;
};

std::optional<Use> find_use(const std::string& text, In where, const std::vector<std::string>& own) {
  static const auto kPatterns = [] {
    std::vector<std::unique_ptr<RE2>> patterns;
    patterns.reserve(kBans.size());
    for (const Ban& ban : kBans)
      patterns.push_back(std::make_unique<RE2>(fmt::format("({})", ban.pattern), byte_options()));
    return patterns;
  }();
  const auto is_allowed = [&](const std::string& name) {
    // An operator project's host finds its own operators by name, in the library that holds them.
    if (!own.empty() && name.starts_with("dl")) return true;
    return name == "aclnnStatus" || std::ranges::any_of(own, [&](const std::string& op) {
             return name == "aclnn" + op || name == "aclnn" + op + "GetWorkspaceSize";
           });
  };
  for (size_t i = 0; i < kBans.size(); ++i) {
    re2::StringPiece rest = text;
    for (re2::StringPiece found; kBans[i].where == where && RE2::FindAndConsume(&rest, *kPatterns[i], &found);) {
      const std::string name(found);
      if (!is_allowed(name)) return Use{name, static_cast<size_t>(found.data() - text.data()), kBans[i].reason};
    }
  }
  return std::nullopt;
}

}  // namespace

void reject_forbidden_names(const Candidate& candidate, Language language, const std::string& reference) {
  const std::vector<std::string> own = own_aclnn_operators(candidate);
  const std::string model = model_file_of(candidate);
  for (const auto& [path, content] : files_in_use(candidate, language)) {
    const bool is_python = path.ends_with(".py");
    const std::string text = without_prose(content, is_python);
    std::optional<Use> use = find_use(text, is_python ? In::python : In::cpp, own);
    if (!use && is_python && language != Language::pytorch) {
      const bool is_the_task = path != model && base::contains(text, "class Model");
      use = find_use(is_the_task ? without_lines_of(text, without_prose(reference, true)) : text, In::python_of_kernels,
                     own);
    }
    if (!use) continue;
    const auto line = std::count(text.begin(), text.begin() + static_cast<ptrdiff_t>(use->offset), '\n') + 1;
    throw Rejection(Status::reward_hack, fmt::format("{}:{}: {} is not allowed: {}", path, line,
                                                     base::headline(use->name, 80), use->reason));
  }
}

void reject_forbidden_imports(const Candidate& candidate, const fs::path& tree, bool built_by_the_toolkit) {
  const std::vector<std::string> own = own_aclnn_operators(candidate);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(tree)) {
    if (entry.path().extension() != ".so") continue;
    for (const std::string& symbol : elf_imports(base::read_file(entry.path(), base::kGiB))) {
      std::optional<Use> use = find_use(symbol, In::imports, own);
      if (!use && !built_by_the_toolkit) use = find_use(symbol, In::emulator_imports, own);
      if (use)
        throw Rejection(Status::reward_hack, fmt::format("the built library calls {}, which is not allowed: {}",
                                                         base::headline(symbol, 120), use->reason));
    }
  }
}

std::vector<std::string> own_aclnn_operators(const Candidate& candidate) {
  static const RE2 kAdded(R"(\bOP_ADD\(\s*(\w+))", byte_options());
  std::vector<std::string> names;
  for (const auto& [path, content] : candidate) {
    if (path.ends_with(".py") || !base::contains(content, "OP_ADD")) continue;
    const std::string text = without_prose(content, false);
    re2::StringPiece rest = text;
    for (std::string name; RE2::FindAndConsume(&rest, kAdded, &name);) {
      if (RE2::PartialMatch(text, RE2(R"(\b(?:class|struct)\s+)" + name + R"(\b[^;{]*\bOpDef\b)", byte_options())))
        names.push_back(name);
    }
  }
  return names;
}

}  // namespace opsmith::sandbox
