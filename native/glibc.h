// Keeps the addon from needing a newer glibc than libzmq does, whatever it is built on. scripts/symbol-versions checks.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// These have had symbols only since glibc 2.33. On both processors, its `struct stat` is the kernel's.
#define fstat(fd, status) static_cast<int>(syscall(SYS_fstat, fd, status))
#define fstatat(folder, path, status, flags) static_cast<int>(syscall(SYS_newfstatat, folder, path, status, flags))
#define stat(path, status) fstatat(AT_FDCWD, path, status, 0)
#define lstat(path, status) fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW)

#if defined(__x86_64__)
#define FIRST_GLIBC_VERSION(name) __asm__(".symver " #name ", " #name "@GLIBC_2.2.5")
#elif defined(__aarch64__)
#define FIRST_GLIBC_VERSION(name) __asm__(".symver " #name ", " #name "@GLIBC_2.17")
#else
#error "Bun runs only on x86-64 and arm64"
#endif

// glibc 2.34 gave these a new version.
FIRST_GLIBC_VERSION(dlerror);
FIRST_GLIBC_VERSION(dlopen);
FIRST_GLIBC_VERSION(dlsym);
FIRST_GLIBC_VERSION(pthread_create);
