// Preloaded into a daemon, it moves the wall clock by SHIFT seconds and the boot clock by a day.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
  int result = syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += SHIFT;
  if (clock == CLOCK_BOOTTIME) time->tv_sec += 86400;
  return result;
}

// The kernel needs its own time back. A deadline on any other clock is decades smaller.
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
  struct timespec unshifted = *deadline;
  if (unshifted.tv_sec > 1000000000) unshifted.tv_sec -= SHIFT;
  __typeof__(pthread_cond_timedwait) *wait = dlsym(RTLD_NEXT, "pthread_cond_timedwait");
  return wait(condition, mutex, &unshifted);
}
