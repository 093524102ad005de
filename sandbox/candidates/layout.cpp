#include "sandbox/candidates/layout.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {
namespace {

using Names = std::vector<std::string>;

constexpr const char* kBinding = "kernel/pybind11.cpp";
constexpr const char* kRegistration = "kernel/register.cpp";
constexpr const char* kRtcSource = "kernel/kernel.asc";
/// What published operator projects call their extension.
constexpr const char* kProjectModule = "custom_ops_lib";

[[noreturn]] void reject(const std::string& reason) {
  throw Rejection(Status::compile_error, reason);
}

Names files_in(const Candidate& candidate, const fs::path& folder, const fs::path& extension) {
  Names names;
  for (const auto& [name, content] : candidate) {
    const fs::path path = name;
    if (path.parent_path() == folder && path.extension() == extension) names.push_back(name);
  }
  return names;
}

std::string without_comments(std::string code) {
  static const RE2 kComment(R"((?s)//[^\n]*|/\*.*?\*/)", RE2::Latin1);
  RE2::GlobalReplace(&code, kComment, " ");
  return code;
}

bool registers_operators(const Candidate& candidate, const std::string& source) {
  return std::ranges::any_of(files_of_unit(candidate, source), [](const auto& file) {
    return base::contains(without_comments(file.second), "TORCH_LIBRARY");
  });
}

// A candidate's own build files are never run, so these stand for the folders that such files name.
Names find_include_folders(const Candidate& candidate, LayoutKind kind) {
  if (kind == LayoutKind::rtc) return {"kernel"};
  std::set<std::string> folders{"kernel"};
  for (const auto& [name, content] : candidate) {
    const fs::path path = name;
    if (!path.extension().native().starts_with(".h")) continue;
    if (kind == LayoutKind::torch_ops && path.parent_path().parent_path() == "kernel") {
      folders.insert(path.parent_path());
    }
    constexpr std::string_view kInclude = "/include";
    if (const size_t at = name.find("/include/"); at != std::string::npos) {
      folders.insert(name.substr(0, at + kInclude.size()));
    }
  }
  return {folders.begin(), folders.end()};
}

/// Empty if the source has none.
std::string module_name_in(const std::string& source) {
  static const RE2 kModule(R"(PYBIND11_MODULE\s*\(\s*(\w{1,100})\s*,)", RE2::Latin1);
  std::string name;
  RE2::PartialMatch(without_comments(source), kModule, &name);
  return name;
}

/// The same for AddCustom and add_custom.
std::string without_style(std::string name) {
  std::erase(name, '_');
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return name;
}

bool declares_operator(const std::string& source) {
  static const RE2 kDeclaration(R"(\bOP_ADD\s*\()", RE2::Latin1);
  return RE2::PartialMatch(without_comments(source), kDeclaration);
}

Layout read_operator_project(const Candidate& candidate, Names hosts) {
  Layout layout{.kind = LayoutKind::operator_project,
                .kernels = files_in(candidate, "kernel/op_kernel", ".cpp"),
                .operator_hosts = std::move(hosts)};
  if (layout.kernels.empty()) reject("there is no kernel: kernel/op_kernel/ has no .cpp file");
  for (const auto& [name, content] : candidate) {
    const std::string module = name.ends_with(".cpp") ? module_name_in(content) : "";
    if (module.empty()) continue;
    layout.hosts.push_back(name);
    layout.module = module == "TORCH_EXTENSION_NAME" ? kProjectModule : module;
  }
  if (layout.hosts.size() != 1) {
    reject(
        fmt::format("an operator project needs one binding, a .cpp file under kernel/ with PYBIND11_MODULE, but has {}",
                    layout.hosts.size()));
  }
  return layout;
}

Layout read_pybind(const Candidate& candidate) {
  Layout layout{.kind = LayoutKind::pybind,
                .module = module_name_in(candidate.at(kBinding)),
                .hosts = {kBinding},
                .kernels = files_in(candidate, "kernel", ".cpp")};
  if (layout.module.empty()) reject("kernel/pybind11.cpp has no PYBIND11_MODULE(<name>, m)");
  std::erase(layout.kernels, kBinding);
  if (layout.kernels.empty()) reject("there is no kernel: kernel/ has no .cpp file besides pybind11.cpp");
  return layout;
}

Layout read_torch_ops(const Candidate& candidate, Names hosts, Names kernels) {
  if (kernels.empty()) reject("there is no kernel: kernel/op_kernel/ has no .cpp file");
  if (std::ranges::none_of(hosts, [&](const std::string& host) { return registers_operators(candidate, host); })) {
    reject("no operator is registered: neither kernel/register.cpp nor kernel/op_host/*.cpp has a TORCH_LIBRARY block");
  }
  return {.kind = LayoutKind::torch_ops, .hosts = std::move(hosts), .kernels = std::move(kernels)};
}

Layout read_single_source(const Candidate& candidate, const Names& sources) {
  if (sources.size() > 1) {
    reject(
        fmt::format("kernel/ may have one .asc file, but has {}; make the others headers", base::join(sources, ", ")));
  }
  if (registers_operators(candidate, sources[0])) return {.kind = LayoutKind::asc, .kernels = sources};
  if (sources[0] != kRtcSource || base::contains(without_comments(candidate.at(kRtcSource)), "PYBIND11_MODULE")) {
    reject(
        fmt::format("{} has no TORCH_LIBRARY block; register its operator with one, or keep only kernels in {} and "
                    "launch them from Python with ascend_rtc",
                    sources[0], kRtcSource));
  }
  return {.kind = LayoutKind::rtc, .kernels = sources};
}

Layout read_sources(const Candidate& candidate) {
  Names hosts = files_in(candidate, "kernel/op_host", ".cpp");
  if (std::ranges::any_of(hosts, [&](const std::string& host) { return declares_operator(candidate.at(host)); })) {
    return read_operator_project(candidate, std::move(hosts));
  }
  if (candidate.contains(kBinding)) return read_pybind(candidate);
  if (candidate.contains(kRegistration)) hosts.emplace_back(kRegistration);
  Names kernels = files_in(candidate, "kernel/op_kernel", ".cpp");
  if (!hosts.empty() || !kernels.empty()) return read_torch_ops(candidate, std::move(hosts), std::move(kernels));
  if (const Names sources = files_in(candidate, "kernel", ".asc"); !sources.empty()) {
    return read_single_source(candidate, sources);
  }
  reject(
      "kernel/ fits no layout. It must hold one of:\n"
      "  pybind11.cpp, and kernels in other .cpp files\n"
      "  op_host/*.cpp, op_kernel/*.cpp and register.cpp\n"
      "  one .asc file with the kernel, its host function and a TORCH_LIBRARY block\n"
      "  kernel.asc with only kernels, launched from Python with ascend_rtc");
}

}  // namespace

Layout read_layout(const Candidate& candidate) {
  Layout layout = read_sources(candidate);
  layout.include_folders = find_include_folders(candidate, layout.kind);
  return layout;
}

std::string kernel_of_operator(const Layout& layout, const std::string& name) {
  const auto kernel = std::ranges::find(layout.kernels, without_style(name),
                                        [](const fs::path& source) { return without_style(source.stem()); });
  if (kernel != layout.kernels.end()) return *kernel;
  reject(
      fmt::format("the operator {} has no kernel: kernel/op_kernel/ needs a .cpp file with that name in snake_case, "
                  "and in it a function of the same name",
                  name));
}

Candidate files_of_unit(const Candidate& candidate, const std::string& source) {
  static const RE2 kInclude(R"(#\s*include\s*([^\n]*))", RE2::Latin1);
  Candidate unit{{source, candidate.at(source)}};
  for (std::vector<std::string> unread{source}; !unread.empty();) {
    re2::StringPiece rest = candidate.at(unread.back());
    unread.pop_back();
    for (std::string operand; RE2::FindAndConsume(&rest, kInclude, &operand);) {
      if (!operand.starts_with('"') && !operand.starts_with('<')) return candidate;  // A macro could name any file.
      for (const auto& [name, content] : candidate) {
        if (base::contains(operand, fs::path(name).filename().native()) && unit.emplace(name, content).second) {
          unread.push_back(name);
        }
      }
    }
  }
  return unit;
}

}  // namespace opsmith::sandbox
