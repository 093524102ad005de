#include "daemon/cli/judging/doctor_report.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {

bool DoctorReport::check(const std::string& name, const std::string& advice,
                         const std::function<std::string()>& examine) {
  try {
    add({name, "ok", examine(), ""});
    return true;
  } catch (const base::Stopped&) {
    throw;
  } catch (const std::exception& failure) {
    add({name, "failed", failure.what(), advice});
    failed_ = true;
    return false;
  }
}

void DoctorReport::warn(const std::string& name, const std::string& detail, const std::string& advice) {
  add({name, "warning", detail, advice});
}

int DoctorReport::finish(const std::string& backend) const {
  utsname system = {};
  ::uname(&system);
  OrderedJson checks = OrderedJson::array();
  for (const auto& [name, status, detail, advice] : checks_) {
    checks.push_back({{"name", name}, {"status", status}, {"detail", detail}, {"advice", advice}});
  }
  const OrderedJson report{{"ok", !failed_},
                           {"opsmith", OPSMITH_VERSION},
                           {"system", fmt::format("Linux {} {}", system.release, system.machine)},
                           {"root", ::geteuid() == 0},
                           {"backend", backend},
                           {"checks", checks}};
  fmt::print("{}\n", as_json_ ? base::dump(report, 2) : failed_ ? "Some checks failed." : "Every check passed.");
  return failed_ ? kExitFailed : kExitDone;
}

void DoctorReport::add(Check check) {
  const auto& [name, status, detail, advice] = checks_.emplace_back(std::move(check));
  if (as_json_) return;
  const std::string text = base::printable(advice.empty() ? detail : detail + "\nWhat to do: " + advice);
  fmt::print("{:8}{}: {}\n", status, name, base::replace_all(text, "\n", "\n        "));
  std::fflush(stdout);
}

}  // namespace opsmith::daemon
