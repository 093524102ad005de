/* Preloaded, it makes every disk answer as NFS does: its type, its rules for flock, and no shared memory for SQLite. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int statfs(const char* path, struct statfs* disk) {
  const int result = REAL(statfs)(path, disk);
  disk->f_type = 0x6969;
  return result;
}

int flock(int file, int operation) {
  const int access = fcntl(file, F_GETFL) & O_ACCMODE;
  if (((operation & LOCK_EX) && access == O_RDONLY) || ((operation & LOCK_SH) && access == O_WRONLY)) {
    errno = EBADF;
    return -1;
  }
  return REAL(flock)(file, operation);
}

void* mmap64(void* at, size_t bytes, int protection, int flags, int file, off64_t offset) {
  char link[64];
  char name[4096] = "";
  snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  if (file >= 0 && readlink(link, name, sizeof(name) - 1) > 0 && strstr(name, ".db-shm")) {
    errno = ENODEV;
    return MAP_FAILED;
  }
  return REAL(mmap64)(at, bytes, protection, flags, file, offset);
}

void* mmap(void* at, size_t bytes, int protection, int flags, int file, off_t offset) {
  return mmap64(at, bytes, protection, flags, file, offset);
}
