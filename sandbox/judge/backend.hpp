#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "sandbox/judge/candidate.hpp"
#include "sandbox/judge/workshop.hpp"

namespace opsmith::sandbox {

/// Builds candidates for one kind of device, and runs workers on it. Called from many threads.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;

  /// Leaves the sources and what was built from them in `tree`. Needs no device.
  /// Throws a Rejection if the candidate is at fault.
  virtual void build(const Candidate& candidate, const fs::path& tree, const std::stop_token& stop) = 0;

  /// Runs a Python worker in a jail where the leased `device` is PyTorch's `npu`.
  virtual Outcome run_worker(int device, const std::string& worker, const std::vector<std::string>& arguments,
                             Access access, std::chrono::seconds time_limit, const std::stop_token& stop) = 0;

  /// The AscendC headers that candidates are built against, for agents to read.
  virtual fs::path headers() const = 0;
};

/// The use of one device, until it is destroyed.
class Lease {
 public:
  virtual ~Lease() = default;
  virtual int device() const = 0;
};

/// Waits for a device. Throws Stopped.
using LeaseSource = std::function<std::shared_ptr<Lease>(const std::stop_token&)>;

}  // namespace opsmith::sandbox
