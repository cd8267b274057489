// glibc 2.34 gave these functions a new version. Asking for the first one lets a build run on older systems too.
#pragma once

#if defined(__x86_64__)
#define FIRST_GLIBC_VERSION(name) __asm__(".symver " #name ", " #name "@GLIBC_2.2.5")
#elif defined(__aarch64__)
#define FIRST_GLIBC_VERSION(name) __asm__(".symver " #name ", " #name "@GLIBC_2.17")
#else
#error "Bun runs only on x86-64 and arm64"
#endif

FIRST_GLIBC_VERSION(dlerror);
FIRST_GLIBC_VERSION(dlopen);
FIRST_GLIBC_VERSION(dlsym);
FIRST_GLIBC_VERSION(pthread_create);
