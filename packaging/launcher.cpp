// The tarball's lib/opsmith/bin/opsmith. It starts the real program under the loader and the libraries in ../runtime.
// It sets no variable, so that the host's programs, which opsmith starts, keep the host's libraries.
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

int main(int count, char** arguments) {
  std::array<char, PATH_MAX> self{};
  if (::readlink("/proc/self/exe", self.data(), self.size() - 1) < 0) {
    std::perror("opsmith: /proc must be mounted; cannot read /proc/self/exe");
    return 1;
  }
  std::string runtime = self.data();
  for (int level = 0; level < 2 && runtime.find('/') != std::string::npos; ++level) runtime.erase(runtime.rfind('/'));
  runtime += "/runtime";

  // The loader's file is called opsmith, since ps and top show that name.
  std::string loader = runtime + "/opsmith";
  std::string option = "--library-path";
  std::string program = runtime + "/opsmith.bin";
  std::vector<char*> command{loader.data(), option.data(), runtime.data(), program.data()};
  if (count > 0) command.insert(command.end(), arguments + 1, arguments + count);
  command.push_back(nullptr);
  ::execv(command[0], command.data());  // No child: the program takes over this process, its id and its signals.
  std::fprintf(stderr, "opsmith: cannot run %s: %s; keep the unpacked tree whole, and link to its bin/opsmith\n",
               command[0], std::strerror(errno));
  return 1;
}
