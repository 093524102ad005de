#include <fmt/core.h>

#include "trajectories/datasets/agent_dataset.hpp"
#include "trajectories/export/format.hpp"
#include "trajectories/samples/check_report.hpp"

namespace opsmith::trajectories {
namespace {

/// The old evaluation's word for a status, and its key in that report's summary.
std::pair<const char*, const char*> old_status_of(const std::string& status) {
  if (status == "PASSED") return {"PASS", "pass"};
  if (status == "TIMEOUT") return {"TIMEOUT", "timeout"};
  if (status == "NO_CANDIDATE" || status == kUnjudged) return {"NO_TEST", "no_test"};
  const bool has_a_result = status.starts_with("INCORRECT_") || status == "REWARD_HACK";
  return has_a_result ? std::pair("FAIL", "fail") : std::pair("ERROR", "error");
}

OrderedJson evaluation_of(const Provenance& origin) {
  const bool regressed = origin.status == "REWARD_HACK";
  const std::string status = old_status_of(origin.status).first;
  return {{"status", status},
          {"passed", origin.cases_passed},
          {"failed", origin.cases_failed},
          {"exit_code", origin.passed() ? 0 : 2},
          {"duration_s", nullptr},
          {"error_snippet", origin.passed() ? "" : origin.message},
          {"impl_regression",
           {{"checked", origin.passed() || regressed},
            {"regressed", regressed},
            {"regression_type", nullptr},
            {"suggestion", ""}}},
          {"verdict", origin.status},
          {"backend", origin.backend}};
}

class CleanedFormat : public Format {
 public:
  using Format::Format;

  void add(const AgentRun& run, const Placement& placement) override {
    std::string name = file_name_of(run.provenance);
    if (const int count = ++counts_[name]; count > 1) name += fmt::format("__run{}", count);
    const OrderedJson evaluation = evaluation_of(run.provenance);
    evaluations_ +=
        fmt::format("{}\n    {}: {}", evaluations_.empty() ? "" : ",", base::dump(Json(name)), base::dump(evaluation));
    for (const char* key : {"total", old_status_of(run.provenance.status).second})
      summary_[key] = summary_[key].get<int>() + 1;

    const CheckOptions options{.eval_report = {{"ops", {{name, evaluation}}}}};
    GroupCheck group(options);
    for (const TrainingSample& sample : run.samples) group.add({name + sample.suffix + ".raw.json"}, &sample);
    auto sample = run.samples.begin();
    for (Checked& checked : group.finish()) {
      checked.file = (checked.passed() ? "pass" : "fail") / checked.file;
      report_.add(checked);
      folder_.add_file(checked.file, agent_dataset_text(*sample), about(run, *sample, placement));
      ++sample;
    }
  }

  void finish() override {
    folder_.add_side_file("eval_report.json",
                          fmt::format("{{\n  \"summary\": {},\n  \"ops\": {{{}\n  }},\n  \"duration_s\": null\n}}\n",
                                      base::dump(summary_), evaluations_));
    folder_.add_side_file("check_report.json", report_.json());
    folder_.add_folder("pass");
    folder_.add_folder("fail");
  }

 private:
  std::map<std::string, int> counts_;
  OrderedJson summary_{{"total", 0}, {"pass", 0}, {"fail", 0}, {"error", 0}, {"timeout", 0}, {"no_test", 0}};
  std::string evaluations_;
  CheckReport report_{true};
};

}  // namespace

std::unique_ptr<Format> make_cleaned_format(ExportFolder& folder, const std::string& /*collection*/) {
  return std::make_unique<CleanedFormat>(folder);
}

}  // namespace opsmith::trajectories
