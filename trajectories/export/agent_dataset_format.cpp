#include "trajectories/datasets/agent_dataset.hpp"
#include "trajectories/export/format.hpp"

namespace opsmith::trajectories {
namespace {

class AgentDatasetFormat : public Format {
 public:
  AgentDatasetFormat(ExportFolder& folder, const std::string& collection) : Format(folder), names_(collection) {}

  void add(const AgentRun& run, const Placement& placement) override {
    const std::vector<std::string> names = names_.next(run, placement);
    for (size_t i = 0; i < names.size(); ++i)
      folder_.add_file(names[i], agent_dataset_text(run.samples[i]), about(run, run.samples[i], placement));
  }

 private:
  VariantNames names_;
};

}  // namespace

std::unique_ptr<Format> make_agent_dataset_format(ExportFolder& folder, const std::string& collection) {
  return std::make_unique<AgentDatasetFormat>(folder, collection);
}

}  // namespace opsmith::trajectories
