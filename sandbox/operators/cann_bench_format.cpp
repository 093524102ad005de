// CANN Bench's format: a folder with `proto.yaml`, `cases.yaml`, `golden.py` and `desc.md`.

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sandbox/operators/cann_bench_proto.hpp"
#include "sandbox/operators/format.hpp"
#include "sandbox/operators/yaml_values.hpp"

namespace opsmith::sandbox {
namespace {

constexpr const char* kGoldenFile = "golden.py";
constexpr const char* kCasesYaml = "cases.yaml";
constexpr auto kCannBenchFiles = std::to_array<const char*>({kCannBenchProtoFile, kCasesYaml, kGoldenFile});

/// Two of the three files will do, so that an operator which has lost one is named.
bool is_cann_bench_folder(const fs::path& folder) {
  return std::ranges::count_if(kCannBenchFiles, [&](const char* name) {
           std::error_code closed;
           return fs::is_regular_file(folder / name, closed);
         }) >= 2;
}

Operator of_cann_bench_folder(const fs::path& folder) {
  const fs::path real = fs::canonical(folder);
  if (!fs::is_regular_file(real / kCannBenchProtoFile))
    throw base::Error("there is no file {}", (real / kCannBenchProtoFile).native());
  return {id_in(real.filename()).value_or(0), real.filename(), real / kCannBenchProtoFile, real / kCasesYaml};
}

std::string read_golden(const Operator& op) {
  return base::read_text_file(op.entry() / kGoldenFile, kMaxOperatorFileBytes);
}

class CannBenchFormat : public OperatorFormat {
 public:
  bool owns(const fs::path& file) const override { return file.filename() == kCannBenchProtoFile; }

  std::optional<Operator> open(const fs::path& path) const override {
    const bool is_one_of_its_files = std::ranges::count(kCannBenchFiles, path.filename().native()) > 0;
    const fs::path folder = is_one_of_its_files ? fs::absolute(path).parent_path() : path;
    return is_cann_bench_folder(folder) ? std::optional(of_cann_bench_folder(folder)) : std::nullopt;
  }

  std::optional<Operator> list(const fs::path& entry) const override {
    if (entry.filename().native().starts_with('.') || !is_cann_bench_folder(entry)) return std::nullopt;
    Operator op = of_cann_bench_folder(entry);
    op.name = entry.filename();  // The folder may be a link to one of another name.
    op.id = id_in(op.name).value_or(0);
    return op;
  }

  std::vector<fs::path> places_in_a_checkout() const override { return {"tasks"}; }
  bool has_own_folder() const override { return true; }
  std::vector<fs::path> further_files(const Operator& op) const override {
    const fs::path golden = op.entry() / kGoldenFile;
    return fs::exists(golden) ? std::vector{golden} : std::vector<fs::path>();
  }

  // Without the notes, whose words would make each case seem of its own kind, so that none could be held out.
  std::vector<CaseLine> case_lines(const Operator& op) const override {
    std::vector<CaseLine> lines;
    for (auto& [line, value] : read_yaml_items(op.case_file, "cases")) {
      if (!value.is_object()) throw base::Error("{}:{}: a case must have keys, such as input_shape", kCasesYaml, line);
      value.erase("note");
      value.erase("operator");
      lines.push_back({line, base::dump(value)});
    }
    if (lines.size() > kMaxCases) throw base::Error("{} has more than {} cases", op.case_file.native(), kMaxCases);
    return lines;
  }

  std::string cases_as_text(const Operator& /*op*/, const std::vector<CaseLine>& lines) const override {
    std::string text = "cases:\n";
    for (const CaseLine& line : lines) text += "- " + line.text + '\n';
    return text;
  }

  std::string as_python(const Operator& op) const override {
    const CannBenchProto proto = CannBenchProto::read(op.file);
    std::vector<std::string> by_keyword;
    by_keyword.reserve(proto.arguments.size());
    for (const CannBenchProto::Argument& each : proto.arguments) by_keyword.push_back(each.name + '=' + each.name);
    return fmt::format(
        "{}\n\n\nimport torch\n\n\n"
        "# Each entry of cases.yaml is a case. Its shapes, dtypes and ranges follow the order of the inputs in\n"
        "# proto.yaml, and an input that it leaves out is None. Every argument is passed, with the defaults filled "
        "in.\n"
        "# Kernels are called through your ModelNew; there is no need for a cann_bench package.\n"
        "class Model(torch.nn.Module):\n    def forward(self, {}):\n        return {}({})\n",
        base::trim(read_golden(op)), base::join(proto.argument_names(), ", "), proto.function,
        base::join(by_keyword, ", "));
  }

  bool is_document(const Operator& /*op*/, const fs::path& path) const override { return path.filename() == "desc.md"; }

  Json describe_for_worker(const Operator& op) const override {
    const CannBenchProto proto = CannBenchProto::read(op.file);
    return {{"proto", Json(proto.declaration)},
            {"function", proto.function},
            {"arguments", proto.argument_names()},
            {"golden", read_golden(op)}};
  }
};

}  // namespace

const OperatorFormat& cann_bench_format() {
  static const CannBenchFormat kFormat;
  return kFormat;
}

}  // namespace opsmith::sandbox
