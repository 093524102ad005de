// npu-kernelbench's format: a folder with `definition.json` and `workload.jsonl`.

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sandbox/operators/format.hpp"
#include "sandbox/operators/input_order.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kDefinition = "definition.json";
constexpr const char* kWorkload = "workload.jsonl";

Operator of_definition(const fs::path& definition, const fs::path& workload) {
  const fs::path file = in_real_folder(definition);
  const std::string name = file.filename() == kDefinition ? file.parent_path().filename() : file.stem();
  return {id_in(name).value_or(0), name, file, in_real_folder(workload)};
}

/// A home or a working directory may hold anything.
bool holds_other_files(const fs::path& folder) {
  std::error_code absent;
  return !is_level_folder(folder.parent_path()) &&
         (base::is_within(fs::current_path(absent), folder) ||
          base::is_within(fs::canonical(base::environment_variable("HOME"), absent), folder));
}

class DefinitionFormat : public OperatorFormat {
 public:
  bool owns(const fs::path& /*file*/) const override { return true; }

  std::optional<Operator> open(const fs::path& path) const override {
    if (fs::is_directory(path) && fs::exists(path / kDefinition))
      return open_definition(path / kDefinition, path / kWorkload);
    if (path.filename() == kDefinition) return open_definition(path, path.parent_path() / kWorkload);
    return std::nullopt;
  }

  std::optional<Operator> list(const fs::path& entry) const override {
    std::error_code closed;
    if (!fs::is_regular_file(entry / kDefinition, closed) || entry.filename().native().starts_with('.'))
      return std::nullopt;
    Operator op = of_definition(entry / kDefinition, entry / kWorkload);
    op.name = entry.filename();  // The folder may be a link to one of another name.
    op.id = id_in(op.name).value_or(0);
    return op;
  }

  bool has_own_folder() const override { return true; }
  bool has_workloads() const override { return true; }
  fs::path own_solution(const Operator& op) const override { return op.file.parent_path() / "solution.json"; }

  std::string title(const Operator& op) const override try {
    const OrderedJson definition = base::parse_python_json(base::read_text_file(op.file, kMaxOperatorFileBytes));
    const std::string name =
        definition.contains("name") && definition["name"].is_string() ? definition["name"].get<std::string>() : "";
    return name.empty() ? op.name : name;
  } catch (const base::Error&) {
    return op.name;  // The judge will say what is wrong with the file.
  }

  std::string as_python(const Operator& op) const override {
    const OrderedJson definition = base::parse_python_json(base::read_text_file(op.file, kMaxOperatorFileBytes));
    if (!definition.contains("reference") || !definition.contains("inputs")) {
      throw base::Error("{} has no reference or no inputs", op.file.native());
    }
    std::vector<std::string> names;
    std::vector<std::string> arguments;
    for (const auto& [name, keyword] : input_order(definition)) {
      names.push_back(RE2::FullMatch(name, R"([A-Za-z_]\w*)") ? name : fmt::format("input{}", names.size()));
      arguments.push_back(keyword.empty() ? names.back() : keyword + '=' + names.back());
    }
    return fmt::format(
        "{0}\n\n\nimport torch\n\n\n"
        "# Called by position. Each line of workload.jsonl is a case; an input that a line leaves out is None.\n"
        "class Model(torch.nn.Module):\n    def forward(self, {1}):\n        return run({2})\n",
        base::trim(definition["reference"].get<std::string>()), base::join(names, ", "), base::join(arguments, ", "));
  }

  bool is_document(const Operator& op, const fs::path& path) const override {
    static const RE2 kNotDocuments(R"((solution|workload|traces|result|verdict).*|config\.json|main\.py|model_new.*)");
    const std::string name = path.filename();
    if (holds_other_files(path.parent_path())) return name == op.name + ".md" || name == "README.md";
    return path != op.file && !RE2::FullMatch(name, kNotDocuments);
  }

  std::set<fs::path> solution_files(const Operator& op) const override {
    std::set<fs::path> paths;
    const fs::path file = own_solution(op);
    if (!fs::is_regular_file(file)) return paths;
    const OrderedJson solution = base::parse_python_json(base::read_text_file(file, 64 * base::kMiB));
    if (!solution.contains("sources")) return paths;
    for (const OrderedJson& source : solution["sources"]) {
      if (source.contains("path") && source["path"].is_string()) {
        paths.insert((file.parent_path() / source["path"].get<std::string>()).lexically_normal());
      }
    }
    return paths;
  }

  std::map<std::string, fs::path> data_files(const Operator& op) const override {
    std::map<std::string, fs::path> found;
    if (!fs::exists(op.case_file)) return found;
    for (const CaseLine& line : op.case_lines()) {
      if (!base::contains(line.text, "safetensors")) continue;
      const OrderedJson workload = base::parse_python_json(line.text);
      if (!workload.contains("inputs")) continue;
      for (const OrderedJson& input : workload["inputs"]) {
        if (!input.contains("path") || !input["path"].is_string()) continue;
        const std::string name = input["path"];
        for (fs::path folder = op.case_file; folder.has_relative_path() && !found.contains(name);) {
          folder = folder.parent_path();
          const fs::path path = folder / base::replace_all(name, "\\", "/");
          if (std::error_code absent; fs::is_regular_file(path, absent)) found[name] = fs::canonical(path);
        }
      }
    }
    return found;
  }

  Json describe_for_worker(const Operator& op) const override {
    const std::string definition = base::read_text_file(op.file, kMaxOperatorFileBytes);
    Json description{{"definition", definition}, {"data", data_files(op)}};
    for (const auto& [name, keyword] : input_order(base::parse_python_json(definition)))
      description["input_order"].push_back(Json::array({name, keyword}));
    return description;
  }
};

}  // namespace

const OperatorFormat& definition_format() {
  static const DefinitionFormat kFormat;
  return kFormat;
}

Operator open_definition(const fs::path& definition, const fs::path& workload) {
  for (const fs::path& path : {definition, workload}) {
    if (!fs::is_regular_file(path)) throw base::Error("there is no file {}", path.native());
  }
  return of_definition(definition, workload);
}

}  // namespace opsmith::sandbox
