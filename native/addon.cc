// The addon's entry point. Its state belongs to the process, so only the main thread may load it.
#include <sys/syscall.h>
#include <unistd.h>

#include "exports.h"

static Napi::Object initialize(Napi::Env env, Napi::Object addon) {
  if (syscall(SYS_gettid) != getpid()) throw Napi::Error::New(env, "Only the main thread may load the addon");
  saltbox::exportAccounts(addon);
  saltbox::exportDescriptors(addon);
  saltbox::exportFiles(addon);
  saltbox::exportFramed(addon);
  saltbox::exportInotify(addon);
  saltbox::exportLocalSockets(addon);
  saltbox::exportMsgpack(addon);
  saltbox::exportProcesses(addon);
  saltbox::exportSpawn(addon);
  saltbox::exportTcpSockets(addon);
  saltbox::exportWatch(addon);
  saltbox::exportWatchdog(addon);
  saltbox::exportZmq(addon);
  return addon;
}

NODE_API_MODULE(saltbox, initialize)
