// Each subject adds its functions to the addon. src/host/native/addon.d.ts documents them.
#pragma once

#include <napi.h>

namespace saltbox {

void exportAccounts(Napi::Object addon);
void exportDescriptors(Napi::Object addon);
void exportProcesses(Napi::Object addon);
void exportSpawn(Napi::Object addon);

}  // namespace saltbox
