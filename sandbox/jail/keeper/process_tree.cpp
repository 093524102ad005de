#include "sandbox/jail/keeper/process_tree.hpp"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <sstream>

namespace opsmith::sandbox::keeper {
namespace {

/// 0 if the text starts with no number.
pid_t leading_pid(const char* text) {
  return static_cast<pid_t>(std::strtol(text, nullptr, 10));
}

pid_t parent_of(pid_t pid) {
  // "pid (name) state parent ...", where the name may hold anything.
  const std::string stat = proc_file(pid, "stat");
  const size_t name_end = stat.rfind(')');
  return name_end != std::string::npos && name_end + 4 < stat.size() ? leading_pid(&stat[name_end + 4]) : 0;
}

}  // namespace

std::string proc_file(pid_t pid, const char* name) {
  std::ostringstream content;
  content << std::ifstream("/proc/" + std::to_string(pid) + "/" + name).rdbuf();
  return content.str();
}

ProcessTree read_process_tree() {
  ProcessTree children;
  const std::unique_ptr<DIR, int (*)(DIR*)> proc(::opendir("/proc"), ::closedir);
  while (const dirent* entry = proc ? ::readdir(proc.get()) : nullptr) {
    if (const pid_t pid = leading_pid(entry->d_name); pid > 0) children.emplace(parent_of(pid), pid);
  }
  return children;
}

std::vector<pid_t> descendants_of(pid_t pid, const ProcessTree& tree) {
  std::vector<pid_t> found{pid};
  // The tree is not read in an instant, so an id that was used again may close a loop.
  for (size_t i = 0; i < found.size() && i <= tree.size(); ++i) {
    for (auto [child, end] = tree.equal_range(found[i]); child != end; ++child) found.push_back(child->second);
  }
  found.erase(found.begin());
  return found;
}

std::vector<pid_t> descendants() {
  return descendants_of(::getpid(), read_process_tree());
}

bool is_descendant(pid_t pid) {
  while (pid > 0) {
    pid = parent_of(pid);
    if (pid == ::getpid()) return true;
  }
  return false;
}

size_t private_memory(pid_t pid) {
  std::ifstream file("/proc/" + std::to_string(pid) + "/statm");
  size_t total = 0;
  size_t resident = 0;
  size_t shared = 0;
  file >> total >> resident >> shared;
  return resident > shared ? (resident - shared) * static_cast<size_t>(::getpagesize()) : 0;
}

void end_descendants() {
  while (true) {
    if (::getpid() == 1) {
      ::kill(-1, SIGKILL);  // As a namespace's first process, this reaches the namespace alone, and outruns any fork.
    } else {
      for (const pid_t pid : descendants()) ::kill(pid, SIGKILL);
    }
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) continue;
    if (reaped < 0 && errno == ECHILD) return;
    ::usleep(1000);
  }
}

}  // namespace opsmith::sandbox::keeper
