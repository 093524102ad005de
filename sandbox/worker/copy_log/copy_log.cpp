// Logs the copies that a candidate's C++ makes through ACL, where PyTorch sees nothing.
// The worker loads it ahead of the candidate, whose calls then come here on their way to the runtime.

#include <dlfcn.h>
#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

struct LoggedCopy {
  uint64_t address;  ///< On the device.
  uint64_t size;
  uint32_t crc;  ///< Of what was uploaded.
  uint32_t to_host;
};

namespace {

constexpr int kHostToDevice = 1;
constexpr int kDeviceToHost = 2;
constexpr int kByTheAddresses = 4;

std::mutex mutex;
std::vector<LoggedCopy> copies;
void* runtime = nullptr;

void note(int kind, const void* to, const void* from, size_t bytes, bool is_contiguous = true) {
  const std::scoped_lock lock(mutex);
  if (kind == kDeviceToHost || kind == kByTheAddresses)
    copies.push_back({reinterpret_cast<uintptr_t>(from), bytes, 0, 1});
  if (kind == kHostToDevice && is_contiguous && from != nullptr) {
    const auto crc = static_cast<uint32_t>(::crc32_z(0, static_cast<const Bytef*>(from), bytes));
    copies.push_back({reinterpret_cast<uintptr_t>(to), bytes, crc, 0});
  }
}

template <typename... Arguments>
int pass_on(const char* name, Arguments... arguments) {
  constexpr int kFeatureUnsupported = 200006;
  const auto function = reinterpret_cast<int (*)(Arguments...)>(::dlsym(runtime, name));
  return function != nullptr ? function(arguments...) : kFeatureUnsupported;
}

}  // namespace

extern "C" {

void opsmith_copies_pass_to(void* library) {
  runtime = library;
}

int opsmith_copies_count() {
  const std::scoped_lock lock(mutex);
  return static_cast<int>(copies.size());
}

LoggedCopy opsmith_copies_at(int index) {
  const std::scoped_lock lock(mutex);
  return copies.at(index);
}

void opsmith_copies_keep(int count) {
  const std::scoped_lock lock(mutex);
  copies.resize(count);
}

int aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, int kind) {
  note(kind, to, from, bytes);
  return pass_on(__func__, to, room, from, bytes, kind);
}

int aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes, int kind, void* stream) {
  note(kind, to, from, bytes);
  return pass_on(__func__, to, room, from, bytes, kind, stream);
}

int aclrtMemcpy2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                  int kind) {
  note(kind, to, from, width * height, false);
  return pass_on(__func__, to, to_pitch, from, from_pitch, width, height, kind);
}

int aclrtMemcpy2dAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       int kind, void* stream) {
  note(kind, to, from, width * height, false);
  return pass_on(__func__, to, to_pitch, from, from_pitch, width, height, kind, stream);
}
}
