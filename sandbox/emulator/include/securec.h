// The bounds-checked copies that the toolkit's headers bring to a host.
#pragma once

#include <cerrno>
#include <cstring>

#ifndef EOK
#define EOK 0
#endif
using errno_t = int;

inline errno_t memcpy_s(void* dst, size_t capacity, const void* src, size_t bytes) {
  if (dst == nullptr || src == nullptr) return EINVAL;
  if (bytes > capacity) return ERANGE;
  std::memcpy(dst, src, bytes);
  return EOK;
}

inline errno_t memset_s(void* dst, size_t capacity, int byte, size_t bytes) {
  if (dst == nullptr) return EINVAL;
  std::memset(dst, byte, bytes < capacity ? bytes : capacity);
  return bytes > capacity ? ERANGE : EOK;
}
