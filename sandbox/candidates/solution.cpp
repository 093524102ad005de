#include "sandbox/candidates/solution.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sandbox/candidates/candidate_folder.hpp"
#include "sandbox/candidates/triton_files.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMaxSolutionBytes = 32 * base::kMiB;

constexpr const char* kEntryOfCandidate = R"(import functools

from model_new_ascendc import ModelNew

model = functools.lru_cache(maxsize=None)(ModelNew)


def run(*arguments):
    return model()(*arguments)
)";

constexpr const char* kEntryOfTritonCandidate = R"(import functools
import importlib

model = functools.lru_cache(maxsize=None)(importlib.import_module({}).ModelNew)


def run(*arguments):
    return model()(*arguments)
)";

std::string entry_of(const Candidate& candidate) {
  const std::string model = model_file_of(candidate);
  if (!is_triton_file(model)) return kEntryOfCandidate;
  return fmt::format(kEntryOfTritonCandidate, base::dump(Json(fs::path(model).stem().native())));
}

constexpr const char* kModelOfSolution = R"(import importlib
import inspect

run = importlib.import_module("{}").{}
NO_DESTINATIONS = "destination_passing_style is not supported: the entry point gets the inputs, and returns its outputs"
PASSES_DESTINATIONS = {}


class ModelNew:
    forward = staticmethod(run)

    def __init__(self, *arguments):
        pass

    def __call__(self, *arguments, **named):
        try:
            result = run(*arguments, **named)
        except TypeError as error:
            if PASSES_DESTINATIONS is not False and len(inspect.signature(run).parameters) > len(arguments) + len(named):
                raise TypeError(f"{{error}}; {{NO_DESTINATIONS}}") from None
            raise
        if result is None and PASSES_DESTINATIONS and len(inspect.signature(run).parameters) > len(arguments) + len(named):
            raise TypeError(NO_DESTINATIONS)
        return result
)";

fs::path source_path(const Json& source) {
  const std::string written = base::text_member(source, "path");
  const fs::path path = fs::path(base::replace_all(written, "\\", "/")).lexically_normal();
  if (!path.has_filename() || path.is_absolute() || *path.begin() == ".." || path == "." ||
      written != base::printable(written)) {
    throw base::Error("the source path '{}' must name a file inside the solution", base::headline(written));
  }
  return path;
}

Candidate read_listed_sources(const Json& json, const fs::path& folder, std::vector<std::string>& notes) {
  Candidate sources;
  for (const Json& source : base::array_member(json, "sources")) {
    const fs::path path = source_path(source);
    std::string content = base::text_member(source, "content");
    if (std::any_of(path.begin(), path.end(), is_editor_or_os_file)) continue;
    if (!is_source(path) && !is_text_data(path)) {
      notes.push_back(fmt::format("{} is not a source file, and was left out", base::headline(path.native())));
      continue;
    }
    if (content.empty() && (fs::exists(folder / path) || !base::member(source, "content").is_string())) {
      content = base::read_all(base::open_beneath(folder, path), path, kMaxSolutionBytes);
    }
    if (!sources.emplace(path, std::move(content)).second)
      throw base::Error("the source {} comes twice", path.native());
    require_small(sources);
  }
  if (sources.empty()) throw base::Error("it has no sources");
  return sources;
}

/// The items of a list, or the words between the commas of a string that stands in its place.
std::vector<std::string> words_of(const Json& spec, const char* key) {
  const Json& value = base::member(spec, key);
  std::vector<std::string> words;
  for (const Json& item : value.is_array() || value.is_null() ? value : Json::array({value})) {
    for (const std::string& word : base::split(item.is_string() ? item.get<std::string>() : base::dump(item), ',')) {
      if (!base::trim(word).empty()) words.emplace_back(base::trim(word));
    }
  }
  return words;
}

/// As a Python literal. Unsaid, it is true by the format, but npu-kernelbench itself passes only the inputs.
std::string passes_destinations(const Json& spec) {
  const std::string said = base::lower_case(base::join(words_of(spec, "destination_passing_style"), ","));
  if (said.empty()) return "None";
  if (said == "true" || said == "1") return "True";
  if (said == "false" || said == "0") return "False";
  throw base::Error("spec.destination_passing_style is '{}', not true or false", base::headline(said, 40));
}

void read_languages(const Json& spec, const Candidate& sources, Solution& solution) {
  std::set<std::string> languages;
  for (const std::string& word : words_of(spec, spec.contains("languages") ? "languages" : "language")) {
    std::string name = base::lower_case(word);
    RE2::GlobalReplace(&name, "[ _-]", "");
    if (!RE2::FullMatch(name, "python|(py)?torch|ascendc|catlass|triton|tilelang")) {
      throw base::Error("the language '{}' is none of python, pytorch, ascendc, catlass, triton, tilelang",
                        base::headline(word, 40));
    }
    languages.insert(name);
  }
  if (languages.empty()) throw base::Error("spec.languages is missing");
  solution.needs_catlass = languages.contains("catlass");
  // Whatever it calls itself, a solution with kernels is held to the rules for kernels.
  const bool has_cpp = std::ranges::any_of(
      sources, [](const auto& file) { return !file.first.ends_with(".py") && is_source(file.first); });
  solution.language = has_cpp || solution.needs_catlass || languages.contains("ascendc") ? Language::ascendc
                      : languages.contains("triton")                                     ? Language::triton
                      : languages.contains("tilelang")                                   ? Language::tilelang
                                                                                         : Language::pytorch;
}

void lay_out(const Json& spec, Candidate sources, Solution& solution) {
  const std::string entry_point = base::replace_all(base::trim(base::text_member(spec, "entry_point")), "\\", "/");
  std::string module;
  std::string function;
  if (!RE2::FullMatch(entry_point, R"((?:\./)?([\w/-]+)\.py::([A-Za-z_]\w*))", &module, &function) ||
      !sources.contains(module + ".py")) {
    throw base::Error("spec.entry_point '{}' must be <file>.py::<function>, with that file among the sources",
                      base::headline(entry_point));
  }
  const bool is_a_candidate = sources[module + ".py"] == entry_of(sources);
  if (!sources.contains(kModelFile) && (!is_a_candidate || model_file_of(sources).empty())) {
    const std::string destinations = passes_destinations(spec);
    sources[kModelFile] = fmt::format(kModelOfSolution, base::replace_all(module, "/", "."), function, destinations);
    if (destinations == "True")
      solution.notes.emplace_back("destination_passing_style was not applied: the entry point got only the inputs");
  } else if (is_a_candidate) {
    sources.erase(module + ".py");
  } else {
    solution.notes.push_back(fmt::format("the ModelNew of {} was judged, not the entry point", kModelFile));
  }
  sources.erase("ascend_rtc.py");  // The judge brings its own.
  for (auto& [path, content] : sources) {
    const bool stays = is_a_candidate || path.ends_with(".py") || is_text_data(path) || path.starts_with("kernel/");
    solution.files[stays ? path : "kernel/" + path] = std::move(content);
  }
}

}  // namespace

Solution read_solution(const fs::path& file) {
  const Json json = base::parse_json(base::read_text_file(file, kMaxSolutionBytes), file.native());
  try {
    Solution solution{base::text_member(json, "name")};
    if (solution.name.empty()) throw base::Error("it has no name");
    const Json& spec = base::member(json, "spec");
    Candidate sources = read_listed_sources(json, fs::absolute(file).parent_path(), solution.notes);
    read_languages(spec, sources, solution);
    lay_out(spec, std::move(sources), solution);
    for (const char* flags : {"bisheng_cflags", "ld_flags"}) {
      if (!words_of(spec, flags).empty())
        solution.notes.push_back(fmt::format("the solution's {} were not applied", flags));
    }
    return solution;
  } catch (const std::runtime_error& failure) {
    throw base::Error("{}: {}", file.native(), failure.what());
  }
}

std::string solution_json(const Candidate& candidate, const std::string& definition, const std::string& description) {
  OrderedJson sources = OrderedJson::array();
  sources.push_back({{"path", "main.py"}, {"content", entry_of(candidate)}});
  for (const auto& [path, content] : candidate) sources.push_back({{"path", path}, {"content", content}});
  const OrderedJson spec{{"languages", {name_of(language_of(candidate))}},
                         {"target_hardware", {"LOCAL"}},
                         {"entry_point", "main.py::run"},
                         {"destination_passing_style", false}};
  return base::dump(OrderedJson{{"name", definition + "_opsmith"},
                                {"definition", definition},
                                {"author", "opsmith"},
                                {"description", description},
                                {"spec", spec},
                                {"sources", sources}},
                    2) +
         '\n';
}

}  // namespace opsmith::sandbox
