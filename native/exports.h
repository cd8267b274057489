// Each subject adds its functions to the addon. src/host/native/addon.d.ts documents them.
#pragma once

#include <napi.h>

namespace saltbox {

void exportAccounts(Napi::Object addon);
void exportDescriptors(Napi::Object addon);
void exportFiles(Napi::Object addon);
void exportFramed(Napi::Object addon);
void exportInotify(Napi::Object addon);
void exportLocalSockets(Napi::Object addon);
void exportMsgpack(Napi::Object addon);
void exportProcesses(Napi::Object addon);
void exportSpawn(Napi::Object addon);
void exportTcpSockets(Napi::Object addon);
void exportWatch(Napi::Object addon);
void exportWatchdog(Napi::Object addon);
void exportZmq(Napi::Object addon);

}  // namespace saltbox
