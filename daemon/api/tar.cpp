#include "daemon/api/tar.hpp"

#include <fmt/core.h>

#include <ctime>

namespace opsmith::daemon {
namespace {

constexpr size_t kTarBlock = 512;
constexpr size_t kLongestTarName = 100;

void add_tar_entry(std::string& tar, const std::string& name, char type, const std::string& content) {
  std::string header = name.substr(0, kLongestTarName);
  header.resize(kTarBlock);
  const auto put = [&](size_t at, const std::string& text) { header.replace(at, text.size(), text); };
  put(100, "0000644");
  put(108, "0000000");
  put(116, "0000000");
  put(124, fmt::format("{:011o}", content.size()));
  put(136, fmt::format("{:011o}", std::time(nullptr)));
  put(148, std::string(8, ' ') + type);
  put(257, "ustar  ");
  unsigned checksum = 0;
  for (const unsigned char byte : header) checksum += byte;
  put(148, fmt::format("{:06o}", checksum) + '\0');
  tar.append(header).append(content).append((kTarBlock - content.size() % kTarBlock) % kTarBlock, '\0');
}

}  // namespace

std::string tar_of(const std::string& folder, const std::map<std::string, std::string>& files) {
  std::string tar;
  for (const auto& [path, content] : files) {
    const std::string name = fmt::format("{}/{}", folder, path);
    if (name.size() > kLongestTarName) add_tar_entry(tar, "././@LongLink", 'L', name + '\0');
    add_tar_entry(tar, name, '0', content);
  }
  return tar.append(2 * kTarBlock, '\0');
}

}  // namespace opsmith::daemon
