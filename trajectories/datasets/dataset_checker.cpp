#include "trajectories/datasets/dataset_checker.hpp"

#include "base/error.hpp"
#include "trajectories/datasets/dataset_file.hpp"
#include "trajectories/datasets/dataset_folder.hpp"

namespace opsmith::trajectories {

DatasetChecker::DatasetChecker(CheckOptions options, fs::path report_file,
                               std::function<void(const Checked&)> on_checked)
    : report(!report_file.empty() || !on_checked),
      options_(std::move(options)),
      report_file_(std::move(report_file)),
      on_checked_(std::move(on_checked)) {}

void DatasetChecker::check(const fs::path& path) {
  for_each_group(path, [this](const std::vector<fs::path>& files) {
    if (!fs::is_directory(files[0])) return check_files(files);
    if (fs::exists(files[0] / "agent_dataset")) check(files[0] / "agent_dataset");
  });
}

void DatasetChecker::check_files(const std::vector<fs::path>& files) {
  GroupCheck run(options_);
  for (const fs::path& file : files) {
    if (std::error_code absent; fs::equivalent(file, report_file_, absent))
      throw base::Error("-o {} is one of the files to check; give the report another name or place", file.native());
    read_dataset_file(file, [&](Record& record) {
      if (!record.other_format.empty()) {
        if (++unchecked == 1)
          first_unchecked =
              fmt::format("{} is in the {} format", Checked{file, record.number}.place(), record.other_format);
        return;
      }
      const bool is_trajectory = record.kind == Record::Kind::trajectory;
      if (is_trajectory) statistics.add(record.sample);
      // The samples of one file have no names that would join them.
      GroupCheck alone(options_);
      (record.number == 0 ? run : alone)
          .add({file, record.number, std::move(record.findings)}, is_trajectory ? &record.sample : nullptr);
      conclude(alone);
    });
  }
  conclude(run);
}

void DatasetChecker::conclude(GroupCheck& group) {
  for (const Checked& checked : group.finish()) {
    report.add(checked);
    if (on_checked_) on_checked_(checked);
  }
}

}  // namespace opsmith::trajectories
