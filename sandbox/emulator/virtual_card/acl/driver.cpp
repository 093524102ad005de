#include "sandbox/emulator/virtual_card/acl/driver.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>
#include <sstream>

#include "sandbox/emulator/acl/errors.hpp"

namespace opsmith::virtual_card {
namespace {

namespace fs = std::filesystem;
using Settings = std::map<std::string, long>;

constexpr int most_cards = 16;
constexpr aclError device_setup_failed = 507033;

std::mutex card_mutex;
Settings open_settings;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string node_of(int physical_id) {
  return variable("OPSMITH_ASCEND_ROOT") + "/dev/davinci" + std::to_string(physical_id);
}

Settings read_settings(int physical_id) {
  Settings settings;
  std::ifstream file(node_of(physical_id));
  for (std::string name; file >> name;) file >> settings[name];
  return settings;
}

std::vector<int> reachable_cards() {
  std::vector<int> cards;
  for (int id = 0; id < most_cards; ++id) {
    const int node = open(node_of(id).c_str(), O_RDWR | O_CLOEXEC);
    if (node < 0) continue;
    cards.push_back(id);
    close(node);
  }
  return cards;
}

}  // namespace

std::vector<int> visible_cards() {
  std::vector<int> cards = reachable_cards();
  if (variable("ASCEND_RT_VISIBLE_DEVICES").empty()) return cards;
  std::vector<int> chosen;
  std::istringstream list(variable("ASCEND_RT_VISIBLE_DEVICES"));
  for (size_t id = 0; list >> id && id < cards.size(); list.ignore()) chosen.push_back(cards[id]);
  return chosen;
}

aclError open_card(int logical_id) {
  const std::lock_guard lock(card_mutex);
  if (!open_settings.empty()) return ACL_SUCCESS;
  const std::vector<int> cards = visible_cards();
  if (logical_id < 0 || logical_id >= std::ssize(cards))
    return emulator::fail(ACL_ERROR_RT_INVALID_DEVICEID, "input data range [0-" + std::to_string(cards.size()) + ")");
  // The driver claims every node that a process without privileges can open, and gives up at the first in use.
  for (const int card : reachable_cards()) {
    if (read_settings(card)["busy"] != 0)
      return emulator::fail(device_setup_failed, "EE9999: the device is used, drvRetCode=87");
  }

  const int node = open(node_of(cards[logical_id]).c_str(), O_RDWR | O_CLOEXEC);  // Locked until the process ends.
  const bool is_shared = flock(node, LOCK_EX | LOCK_NB) != 0;
  open_settings = read_settings(cards[logical_id]);
  ++open_settings["opens"];
  open_settings["shared_opens"] += is_shared ? 1 : 0;
  std::string text;
  for (const auto& [name, value] : open_settings) text += name + ' ' + std::to_string(value) + '\n';
  return pwrite(node, text.data(), text.size(), 0) > 0 ? ACL_SUCCESS : device_setup_failed;
}

long card_setting(const std::string& name) {
  const std::lock_guard lock(card_mutex);
  return open_settings.contains(name) ? open_settings[name] : 0;
}

bool card_is_dead() {
  return card_setting("dies_at") != 0 && card_setting("opens") >= card_setting("dies_at");
}

void log_error(const std::string& text) {
  const std::string line = "[ERROR] RUNTIME " + text + '\n';
  if (variable("ASCEND_SLOG_PRINT_TO_STDOUT") == "1") {
    std::cout << line << std::flush;
    return;
  }
  if (variable("ASCEND_PROCESS_LOG_PATH").empty() || card_setting("loses_its_log") != 0) return;
  const fs::path folder = fs::path(variable("ASCEND_PROCESS_LOG_PATH")) / "debug/plog";
  // The runtime drops a line for which it had to make a folder, if the user has no name.
  std::error_code ignored;
  if (fs::create_directories(folder, ignored) && getpwuid(getuid()) == nullptr) return;
  std::ofstream(folder / ("plog-" + std::to_string(getpid()) + "_1.log"), std::ios::app) << line;
}

}  // namespace opsmith::virtual_card
