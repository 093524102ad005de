#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "sandbox/candidates/candidate.hpp"
#include "sandbox/execution/execution_context.hpp"

namespace opsmith::sandbox {

/// The machine that has the card has gone away. Whatever ran there counts for nothing, and is nobody's fault.
class DeviceLost : public base::Error {
 public:
  /// Work that loses so many may be the cause.
  static constexpr int kMostInARow = 8;

  using base::Error::Error;
};

/// Builds candidates for one kind of device, and runs workers on it. Called from many threads.
class Backend {
 public:
  static constexpr int kNoDevice = -1;

  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  /// The chip that kernels are built for, such as Ascend910B2.
  virtual std::string soc() const = 0;
  /// Real cards have the vendor's operators, a speed worth measuring, and faults of their own.
  virtual bool has_real_cards() const { return false; }
  /// Only where all devices are alike, and here.
  virtual bool starts_workers_without_a_lease() const { return !has_real_cards(); }

  /// Whether builds find the headers of the catlass template library.
  virtual bool has_catlass() const { return false; }

  /// Builds now what the first candidate would wait for. Throws if this machine cannot build any.
  virtual void prepare(const std::stop_token& /*stop*/) {}

  /// Leaves the sources and what was built from them in `tree`. Needs no device.
  /// Throws a Rejection if the candidate is at fault.
  virtual void build(const Candidate& candidate, const fs::path& tree, const std::stop_token& stop) = 0;

  /// Adds to `tree` what Triton would otherwise build while it holds a device. Throws if this machine cannot.
  virtual void add_triton_launcher(const fs::path& /*tree*/, const std::stop_token& /*stop*/) {}

  /// Runs a Python worker in a jail where the leased `device` is PyTorch's `npu`.
  virtual Outcome run_worker(int device, const std::string& worker, const std::vector<std::string>& arguments,
                             Access access, std::chrono::seconds time_limit, const std::stop_token& stop) = 0;

  /// Waits until no other opsmith process uses a leased device, and keeps it so while the result is held.
  virtual std::shared_ptr<void> reserve(int /*device*/, const std::stop_token& /*stop*/) { return nullptr; }

  /// Gives a command the toolkit and the leased `device`, and returns the id that the device has inside the jail.
  virtual int grant_device(int device, Command& /*command*/, Access& /*access*/, const std::stop_token& /*stop*/) {
    return device;
  }

  /// Runs a known-good kernel on a leased device, and says why it cannot be used, if so.
  virtual std::optional<std::string> check_device_health(int /*device*/, const std::stop_token& /*stop*/) {
    return std::nullopt;
  }

  /// Processes outside opsmith that are using a leased device.
  virtual std::vector<std::string> find_foreign_processes(int /*device*/, const std::stop_token& /*stop*/) {
    return {};
  }

  /// The AscendC headers that candidates are built against, for agents to read.
  virtual fs::path headers() const = 0;
};

/// The use of one device, until it is destroyed.
class Lease {
 public:
  explicit Lease(int device = Backend::kNoDevice) : device_(device) {}
  virtual ~Lease() = default;

  int device() const { return device_; }
  /// Makes the lease hold against other processes too.
  void reserve(Backend& backend, const std::stop_token& stop) {
    if (!reservation_) reservation_ = backend.reserve(device_, stop);
  }
  /// Keeps the device from being leased again until it has recovered.
  void quarantine(const std::string& health_problem) { health_problem_ = health_problem; }
  const std::optional<std::string>& health_problem() const { return health_problem_; }

 protected:
  int device_;
  std::shared_ptr<void> reservation_;

 private:
  std::optional<std::string> health_problem_;
};

/// Waits for a device. Throws Stopped.
using LeaseSource = std::function<std::shared_ptr<Lease>(const std::stop_token&)>;

}  // namespace opsmith::sandbox
