#include "sandbox/cann/toolkit.hpp"

#include <re2/re2.h>

#include <array>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "sandbox/cann/cards.hpp"
#include "sandbox/execution/cache.hpp"

namespace opsmith::sandbox {
namespace {

std::optional<fs::path> first_present(const fs::path& root, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::error_code absent; fs::exists(root / name, absent)) return (root / name).lexically_normal();
  }
  return std::nullopt;
}

std::vector<fs::path> places_to_look() {
  for (const char* variable : {"ASCEND_INSTALL_PATH", "ASCEND_HOME_PATH"}) {
    // A toolkit that the user named is never swapped for another.
    if (const std::string root = base::environment_variable(variable); !root.empty()) return {fs::absolute(root)};
  }
  std::vector<fs::path> places;
  for (const fs::path& parent : {fs::path(base::environment_variable("HOME")), ascend_root() / "usr/local"}) {
    if (parent.is_absolute())
      places.insert(places.end(), {parent / "Ascend/cann", parent / "Ascend/ascend-toolkit/latest"});
  }
  return places;
}

Environment source(const fs::path& script) {
  // Container images set the driver's library path themselves. Nothing else of ours may leak into jails.
  const Environment bare{{"PATH", "/usr/local/bin:/usr/bin:/bin"},
                         {"LD_LIBRARY_PATH", base::environment_variable("LD_LIBRARY_PATH")}};
  const Outcome outcome =
      run_process({{"/bin/bash", "-c", R"(script=$0; source "$script" >/dev/null 2>&1; exec env -0)", script}, bare},
                  {.time_limit = std::chrono::seconds(60)});
  Environment environment;
  for (const std::string& entry : base::split(outcome.output, '\0')) {
    const size_t equals = entry.find('=');
    if (equals != std::string::npos) environment[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  if (!environment.contains("PATH"))
    throw base::Error("{} {} when it was sourced", script.native(), outcome.describe_end());
  for (const char* of_the_shell : {"PWD", "OLDPWD", "SHLVL", "_"}) environment.erase(of_the_shell);
  return environment;
}

// An empty entry means the current folder, which in a jail may be the candidate's.
std::string join_search_paths(const std::string& first, const std::string& second) {
  std::vector<std::string> folders = base::split(first + ':' + second, ':');
  std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
  return base::join(folders, ":");
}

void add_catlass(Toolkit& toolkit) {
  const fs::path home = base::environment_variable("CATLASS_HOME");
  std::error_code absent;
  toolkit.has_catlass = fs::is_directory((home.empty() ? toolkit.root : home) / "include/catlass", absent);
  if (home.empty()) return;
  if (!toolkit.has_catlass)
    throw base::Error("CATLASS_HOME: {} has no include/catlass; correct it, or unset it", home.native());
  const fs::path headers = toolkit.folders.emplace_back(fs::canonical(home / "include"));
  toolkit.environment["CPLUS_INCLUDE_PATH"] = join_search_paths(headers, toolkit.environment["CPLUS_INCLUDE_PATH"]);
  toolkit.identity = base::digest({toolkit.identity, digest_of_sources(headers)});
}

struct ChipFamily {
  const char* pattern;
  const char* architecture;
  const char* compute_unit;
};

const ChipFamily& family_of(const std::string& soc) {
  static constexpr auto kFamilies = std::to_array<ChipFamily>({{R"(Ascend910B\d.*)", "dav-2201", "ascend910b"},
                                                               {"Ascend910_93.*", "dav-2201", "ascend910_93"},
                                                               {"Ascend310P.*", "dav-2002", "ascend310p"},
                                                               {"Ascend310B.*", "dav-3002", "ascend310b"},
                                                               {"Ascend950.*", "dav-3510", "ascend950"}});
  for (const ChipFamily& family : kFamilies) {
    if (RE2::FullMatch(soc, family.pattern)) return family;
  }
  throw base::Error("'{}' is not a SoC that opsmith can build for; give --soc a name such as Ascend910B3",
                    base::headline(soc, 40));
}

}  // namespace

Toolkit Toolkit::find() {
  std::vector<std::string> tried;
  for (fs::path root : places_to_look()) {
    root = (root / "").lexically_normal().parent_path();
    const auto script = first_present(root, {"set_env.sh", "../set_env.sh", "bin/setenv.bash"});
    if (!script || !fs::is_directory(root)) {
      tried.push_back(root);
      continue;
    }
    Toolkit toolkit{root, source(*script), driver_files(), {}};
    toolkit.environment["ASCEND_HOME_PATH"] = root;
    if (ascend_root() != "/") toolkit.environment["OPSMITH_ASCEND_ROOT"] = ascend_root();  // For the virtual driver.
    // `latest` is a folder of links into its versioned neighbour.
    toolkit.folders.push_back(root.filename() == "latest" ? root.parent_path() : root);
    toolkit.folders.push_back(fs::canonical(root));
    for (const std::string& folder : base::split(toolkit.environment["LD_LIBRARY_PATH"], ':')) {
      const bool is_for_libraries =
          folder.starts_with('/') && base::contains(folder, "/lib") && !base::contains(folder, "..");
      if (std::error_code absent; is_for_libraries && fs::is_directory(folder, absent))
        toolkit.folders.emplace_back(folder);
    }
    toolkit.identity = base::digest(
        {fs::canonical(root).native(), std::to_string(fs::last_write_time(*script).time_since_epoch().count())});
    add_catlass(toolkit);
    return toolkit;
  }
  throw base::Error(
      "no CANN toolkit with a set_env.sh is in {}; set ASCEND_HOME_PATH to it, or give --backend emulator",
      base::join(tried, ", "));
}

fs::path Toolkit::bisheng() const {
  const auto found =
      first_present(root, {"bin/bisheng", "tools/bisheng_compiler/bin/bisheng", "compiler/ccec_compiler/bin/bisheng"});
  return found ? *found : program("bisheng");
}

fs::path Toolkit::ascendc_cmake() const {
  const auto found = first_present(
      root, {"tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake", "compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake",
             "ascendc_devkit/tikcpp/samples/cmake/ascendc.cmake"});
  if (!found)
    throw base::Error("{} has no ascendc.cmake; install the full CANN toolkit, not only the runtime", root.native());
  return *found;
}

fs::path Toolkit::program(const std::string& name) const {
  for (const std::string& folder :
       base::split(join_search_paths(base::environment_variable("PATH"), environment.at("PATH")), ':')) {
    const auto found = base::find_program(fs::path(folder) / name);
    if (found && fs::canonical(*found).filename() != "ccache")
      return *found;  // That would not find its compiler in a jail.
  }
  throw base::Error("{} is not on PATH, and building for CANN needs it; install it", name);
}

Environment Toolkit::added_to(Environment other) const {
  for (const auto& [name, value] : environment) {
    const bool is_search_path = name == "PATH" || name == "PYTHONPATH" || name == "LD_LIBRARY_PATH";
    if (name == "LD_PRELOAD" && other.contains(name)) {
      other[name] += ':' + value;
    } else {
      other[name] = is_search_path ? join_search_paths(other[name], value) : value;
    }
  }
  return other;
}

std::string architecture_of(const std::string& soc) {
  return family_of(soc).architecture;
}

std::string compute_unit_of(const std::string& soc) {
  return family_of(soc).compute_unit;
}

}  // namespace opsmith::sandbox
