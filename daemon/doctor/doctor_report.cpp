#include "daemon/doctor/doctor_report.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/json.hpp"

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

std::string DoctorReport::json(const std::string& backend) const {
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
  return base::dump(report, 2);
}

void DoctorReport::add(Check check) {
  checks_.push_back(std::move(check));
  if (on_check_) on_check_(checks_.back());
}

}  // namespace opsmith::daemon
