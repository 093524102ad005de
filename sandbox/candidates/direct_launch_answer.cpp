#include "sandbox/candidates/direct_launch_answer.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/candidate_folder.hpp"
#include "sandbox/candidates/layout_readers.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kUsualModule = "benchmark_ops";

/// For each C++ file of the answer, its new path within `kernel/`.
using NewPlaces = std::map<std::string, std::string>;

std::string path_in_answer(const Json& written) {
  const std::string text = written.is_string() ? written.get<std::string>() : "";
  const fs::path path = fs::path(base::replace_all(text, "\\", "/")).lexically_normal();
  if (!path.has_filename() || path.is_absolute() || *path.begin() == ".." || path == "." ||
      text != base::printable(text)) {
    throw base::Error("the source path '{}' must name a file inside the answer", base::headline(text));
  }
  return path;
}

bool is_translation_unit(const fs::path& path) {
  return path.extension() == ".cpp" || path.extension() == ".cc" || path.extension() == ".cxx";
}

Candidate sources_of_answer(const Json& answer) {
  Candidate sources;
  for (const Json& source : base::array_member(answer, "sources")) {
    const std::string path = path_in_answer(base::member(source, "path"));
    if (!is_source(path) && !is_translation_unit(path) && !is_text_data(path)) continue;
    if (!sources.emplace(path, base::text_member(source, "content")).second)
      throw base::Error("the source {} comes twice", path);
    require_small(sources);
  }
  if (sources.empty()) throw base::Error("it has no sources");
  return sources;
}

/// Those that `build` lists under `key`, or else the translation units that `fit`.
std::vector<std::string> units_to_build(const Json& build, const char* key, const Candidate& sources, auto fit) {
  std::vector<std::string> units;
  for (const Json& listed : base::array_member(build, key)) {
    if (!sources.contains(units.emplace_back(path_in_answer(listed))))
      throw base::Error("build.{} names {}, which is not among its sources", key, units.back());
  }
  if (!units.empty()) return units;
  for (const auto& [path, content] : sources) {
    if (is_translation_unit(path) && fit(path)) units.push_back(path);
  }
  if (units.empty()) throw base::Error("none of its sources can serve as build.{}", key);
  return units;
}

/// Its own include folders are gone, so each include of one of its files gets that file's new place.
std::string with_new_includes(const std::string& own_path, const std::string& code, const NewPlaces& places) {
  static const RE2 kInclude(R"re((\s*#\s*include\s*)["<]([^">]+)[">](.*))re", RE2::Latin1);
  const fs::path own_folder = fs::path(places.at(own_path)).parent_path();
  std::vector<std::string> lines = base::split(code, '\n');
  for (std::string& line : lines) {
    std::string start;
    std::string name;
    std::string end;
    if (!RE2::FullMatch(line, kInclude, &start, &name, &end)) continue;
    auto found = places.find((fs::path(own_path).parent_path() / name).lexically_normal());
    if (found == places.end()) {
      found = std::ranges::find_if(places, [&](const auto& file) { return ('/' + file.first).ends_with('/' + name); });
    }
    if (found != places.end()) {
      line = fmt::format("{}\"{}\"{}", start, fs::path(found->second).lexically_relative(own_folder).native(), end);
    } else if (name == "platform/platform_ascendc.h") {  // The benchmark's own build searches more of the toolkit.
      line = fmt::format("{}\"tiling/{}\"{}", start, name, end);
    }
  }
  return base::join(lines, "\n");
}

void add_entry_model(const Json& answer, Candidate& files) {
  std::string entry = base::text_member(base::member(answer, "entry"), "model");
  if (entry.empty()) entry = "ModelNew.py::ModelNew";
  std::string written;
  std::string name;
  if (!RE2::FullMatch(entry, R"((.+\.py)::([A-Za-z_]\w*))", &written, &name) ||
      !files.contains(path_in_answer(written)))
    throw base::Error("entry.model '{}' must be <file>.py::<class>, with that file among the sources",
                      base::headline(entry));
  const std::string model = files.extract(path_in_answer(written)).mapped();
  files[kModelFile] = name == "ModelNew" ? model : fmt::format("{}\n\nModelNew = {}\n", model, name);
}

}  // namespace

Candidate direct_launch_candidate(const Json& answer) {
  const Candidate sources = sources_of_answer(answer);
  const Json& build = base::member(answer, "build");
  const auto defines_the_module = [&](const std::string& path) { return !module_name_in(sources.at(path)).empty(); };
  std::vector<std::string> hosts = units_to_build(build, "binding_sources", sources, defines_the_module);
  std::ranges::stable_partition(hosts, defines_the_module);
  const std::vector<std::string> kernels = units_to_build(
      build, "kernel_sources", sources, [&](const std::string& path) { return std::ranges::count(hosts, path) == 0; });

  // The layout compiles every .cpp directly in kernel/, so those that are only included go a level down.
  Candidate files;
  NewPlaces places;
  for (const auto& [path, content] : sources) {
    const fs::path name = fs::path(path).filename();
    if (path == hosts[0]) {
      places[path] = "pybind11.cpp";
    } else if (std::ranges::count(kernels, path) > 0) {
      places[path] = fs::path(name).replace_extension(".cpp");
    } else if (name.extension() == ".py" || is_text_data(path)) {
      files[path] = content;
    } else {
      places[path] = is_translation_unit(path) ? "parts" / name : name;
    }
  }
  for (const auto& [path, place] : places) {
    if (!files.emplace("kernel/" + place, with_new_includes(path, sources.at(path), places)).second)
      throw base::Error("two of its sources would both be kernel/{}; give them different names", place);
  }

  std::string& binding = files.at("kernel/pybind11.cpp");
  const std::string module = base::text_member(build, "module_name");
  binding = base::replace_all(binding, "TORCH_EXTENSION_NAME", module.empty() ? kUsualModule : module);
  for (size_t i = 1; i < hosts.size(); ++i) binding += fmt::format("\n#include \"{}\"\n", places.at(hosts[i]));
  add_entry_model(answer, files);
  return files;
}

}  // namespace opsmith::sandbox
