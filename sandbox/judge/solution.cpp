#include "sandbox/judge/solution.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kMaxSolutionBytes = 32 * base::kMiB;

constexpr const char* kEntryOfCandidate = R"(import functools

from model_new_ascendc import ModelNew

model = functools.lru_cache(maxsize=None)(ModelNew)


def run(*arguments):
    return model()(*arguments)
)";

constexpr const char* kModelOfSolution = R"(import importlib

run = importlib.import_module("{}").{}


class ModelNew:
    def __init__(self, *arguments):
        pass

    def __call__(self, *arguments):
        return run(*arguments)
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
    if (!is_source(path)) {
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

void read_languages(const Json& spec, const Candidate& sources, Solution& solution) {
  std::set<std::string> languages;
  for (const Json& item : base::array_member(spec, "languages")) {
    const std::string name = base::lower_case(item.is_string() ? item.get<std::string>() : base::dump(item));
    if (!RE2::FullMatch(name, "python|pytorch|ascendc|catlass|triton|tilelang")) {
      throw base::Error("the language '{}' is none of python, pytorch, ascendc, catlass, triton, tilelang",
                        base::headline(name, 40));
    }
    languages.insert(name);
  }
  if (languages.empty()) throw base::Error("spec.languages is missing");
  solution.needs_catlass = languages.contains("catlass");
  // Whatever it calls itself, a solution with kernels is held to the rules for kernels.
  const bool has_cpp = std::ranges::any_of(sources, [](const auto& file) { return !file.first.ends_with(".py"); });
  solution.language = has_cpp || solution.needs_catlass || languages.contains("ascendc") ? Language::ascendc
                      : languages.contains("triton")                                     ? Language::triton
                      : languages.contains("tilelang")                                   ? Language::tilelang
                                                                                         : Language::pytorch;
}

void lay_out(const Json& spec, Candidate sources, Solution& solution) {
  const std::string entry_point = base::text_member(spec, "entry_point");
  std::string module;
  std::string function;
  if (!RE2::FullMatch(entry_point, R"((?:\./)?([\w/-]+)\.py::([A-Za-z_]\w*))", &module, &function) ||
      !sources.contains(module + ".py")) {
    throw base::Error("spec.entry_point '{}' must be <file>.py::<function>, with that file among the sources",
                      base::headline(entry_point));
  }
  if (!sources.contains(kModelFile)) {
    sources[kModelFile] = fmt::format(kModelOfSolution, base::replace_all(module, "/", "."), function);
  } else if (sources[module + ".py"] == kEntryOfCandidate) {
    sources.erase(module + ".py");
  } else {
    solution.notes.push_back(fmt::format("the ModelNew of {} was judged, not the entry point", kModelFile));
  }
  sources.erase("ascend_rtc.py");  // The judge brings its own.
  for (auto& [path, content] : sources) {
    const bool stays = path.ends_with(".py") || path.starts_with("kernel/");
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
      if (!base::array_member(spec, flags).empty())
        solution.notes.push_back(fmt::format("the solution's {} were not applied", flags));
    }
    return solution;
  } catch (const std::runtime_error& failure) {
    throw base::Error("{}: {}", file.native(), failure.what());
  }
}

std::string solution_json(const Candidate& candidate, const std::string& definition, const std::string& description) {
  OrderedJson sources = OrderedJson::array();
  sources.push_back({{"path", "main.py"}, {"content", kEntryOfCandidate}});
  for (const auto& [path, content] : candidate) sources.push_back({{"path", path}, {"content", content}});
  const OrderedJson spec{{"languages", {"ascendc"}},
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
