// Counts the bytes that a candidate's C++ fetches from a card through ACL, where PyTorch sees nothing.
// The worker loads it ahead of the candidate, whose calls then come here on their way to the runtime.

#include <dlfcn.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace {

std::atomic<uint64_t> bytes_to_host;
void* runtime = nullptr;

void count(int kind, size_t bytes) {
  constexpr int kDeviceToHost = 2;
  constexpr int kByTheAddresses = 4;
  if (kind == kDeviceToHost || kind == kByTheAddresses) bytes_to_host += bytes;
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

uint64_t opsmith_copies_to_host() {
  return bytes_to_host;
}

int aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, int kind) {
  count(kind, bytes);
  return pass_on(__func__, to, room, from, bytes, kind);
}

int aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes, int kind, void* stream) {
  count(kind, bytes);
  return pass_on(__func__, to, room, from, bytes, kind, stream);
}

int aclrtMemcpy2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                  int kind) {
  count(kind, width * height);
  return pass_on(__func__, to, to_pitch, from, from_pitch, width, height, kind);
}

int aclrtMemcpy2dAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       int kind, void* stream) {
  count(kind, width * height);
  return pass_on(__func__, to, to_pitch, from, from_pitch, width, height, kind, stream);
}
}
