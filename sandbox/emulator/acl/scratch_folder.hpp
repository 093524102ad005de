#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace opsmith::emulator {

namespace fs = std::filesystem;

// A private folder among the temporary files, until it is destroyed. Failures throw.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = fs::absolute(fs::temp_directory_path()) / "opsmith-clang-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category(), pattern);
    path_ = pattern;
  }

  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

  fs::path write(const fs::path& name, std::string_view content) const {
    fs::path file = path_ / name;
    fs::create_directories(file.parent_path());
    std::ofstream stream(file, std::ios::binary);
    if (!(stream << content << std::flush)) throw std::system_error(errno, std::generic_category(), file);
    return file;
  }

  std::string read(const fs::path& name) const {
    std::string content(fs::file_size(path_ / name), '\0');
    std::ifstream(path_ / name, std::ios::binary).read(content.data(), static_cast<std::streamsize>(content.size()));
    return content;
  }

 private:
  fs::path path_;
};

}  // namespace opsmith::emulator
