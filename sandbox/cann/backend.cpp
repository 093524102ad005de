#include "sandbox/cann/backend.hpp"

#include "sandbox/candidates/rtc_build.hpp"
#include "sandbox/cann/builder.hpp"
#include "sandbox/cann/card_access.hpp"

namespace opsmith::sandbox {
namespace {

class CannBackend : public Backend {
 public:
  CannBackend(const ExecutionContext& execution, Toolkit toolkit, const std::string& soc)
      : toolkit_(std::move(toolkit)),
        soc_(soc),
        builder_(execution, toolkit_, soc),
        access_(execution, toolkit_,
                {{"SOC_VERSION", soc}, {"ASCENDC_SOC_VERSION", soc}, {"ASCEND_NPU_ARCH", architecture_of(soc)}}) {}

  std::string name() const override { return "cann"; }
  std::string soc() const override { return soc_; }
  bool has_real_cards() const override { return true; }
  bool has_catlass() const override { return toolkit_.has_catlass; }

  void prepare(const std::stop_token& stop) override { builder_.prepare(stop); }

  void build(const Candidate& candidate, const fs::path& tree, const std::stop_token& stop) override {
    const Layout layout = read_layout(candidate);
    if (layout.kind == LayoutKind::rtc) {
      build_rtc(*this, candidate, tree, stop);
    } else {
      builder_.build(candidate, layout, tree, stop);
      write_candidate(candidate, tree);
    }
    builder_.add_queue_holder(tree, stop);
  }

  void add_triton_launcher(const fs::path& tree, const std::stop_token& stop) override {
    builder_.add_triton_launcher(tree, stop);
  }

  Outcome run_worker(int device, const std::string& worker, const std::vector<std::string>& arguments, Access access,
                     std::chrono::seconds time_limit, const std::stop_token& stop) override {
    return access_.run_worker(card(device), worker, arguments, std::move(access), time_limit, stop);
  }

  std::shared_ptr<void> reserve(int device, const std::stop_token& stop) override {
    return access_.lock_card(cards_.at(device), stop);
  }

  int grant_device(int device, Command& command, Access& access, const std::stop_token& stop) override {
    return access_.grant_device(card(device), command, access, stop);
  }

  std::optional<std::string> check_device_health(int device, const std::stop_token& stop) override {
    return access_.examine(cards_.at(device), stop).health_problem;
  }

  std::vector<std::string> find_foreign_processes(int device, const std::stop_token& stop) override {
    return access_.find_foreign_processes(cards_.at(device), stop);
  }

  // The whole toolkit, because its headers are links across it, in places that change with each version.
  fs::path headers() const override {
    return toolkit_.root.filename() == "latest" ? toolkit_.root.parent_path() : toolkit_.root;
  }

 private:
  const Card* card(int device) const { return device == kNoDevice ? nullptr : &cards_.at(device); }

  Toolkit toolkit_;
  std::string soc_;
  std::vector<Card> cards_ = find_cards();
  CannBuilder builder_;
  CardAccess access_;
};

}  // namespace

std::unique_ptr<Backend> make_cann_backend(const ExecutionContext& execution, Toolkit toolkit, const std::string& soc) {
  return std::make_unique<CannBackend>(execution, std::move(toolkit), soc);
}

}  // namespace opsmith::sandbox
