// Users and groups, through the C library so that LDAP and the other name services count.
#include <grp.h>
#include <pwd.h>

#include <algorithm>

#include "binding.h"
#include "exports.h"

namespace saltbox {
namespace {

constexpr size_t kEntryBytesMax = 64 << 20;

// Calls the `getpwnam_r` family with ever more room. The entry's texts point into `storage`.
template <typename Key, typename Entry>
bool lookUp(Napi::Env env, int (*find)(Key, Entry*, char*, size_t, Entry**), Key key, Entry& entry,
            std::vector<char>& storage) {
  for (size_t size = 4096;; size *= 4) {
    storage.resize(size);
    Entry* found = nullptr;
    const int error = find(key, &entry, storage.data(), size, &found);
    if (error == 0) return found != nullptr;
    // Name services differ in how they say that there is no such entry.
    if (error == ENOENT || error == ESRCH || error == EBADF || error == EPERM) return false;
    if ((error != ERANGE && error != EINTR) || size >= kEntryBytesMax) throw systemError(env, "getent", error);
  }
}

// A name or number that no entry could have is simply not found.
template <typename Entry>
bool findEntry(Napi::Value key, int (*byName)(const char*, Entry*, char*, size_t, Entry**),
               int (*byId)(id_t, Entry*, char*, size_t, Entry**), Entry& entry, std::vector<char>& storage) {
  if (key.IsNumber()) {
    const double id = key.As<Napi::Number>().DoubleValue();
    const bool isId = id >= 0 && id <= UINT32_MAX && id == static_cast<id_t>(id);
    return isId && lookUp(key.Env(), byId, static_cast<id_t>(id), entry, storage);
  }
  const std::string name = toText(key, "A name");
  return name.find('\0') == std::string::npos && lookUp(key.Env(), byName, name.c_str(), entry, storage);
}

const char* orEmpty(const char* text) { return text ? text : ""; }

Napi::Value findAccount(const Call& call) {
  passwd entry{};
  std::vector<char> storage;
  if (!findEntry(call[0], getpwnam_r, getpwuid_r, entry, storage)) return call.Env().Undefined();
  Napi::Object account = Napi::Object::New(call.Env());
  account.Set("name", orEmpty(entry.pw_name));
  account.Set("uid", entry.pw_uid);
  account.Set("gid", entry.pw_gid);
  account.Set("gecos", orEmpty(entry.pw_gecos));
  account.Set("home", orEmpty(entry.pw_dir));
  account.Set("shell", orEmpty(entry.pw_shell));
  return account;
}

Napi::Value findGroup(const Call& call) {
  group entry{};
  std::vector<char> storage;
  if (!findEntry(call[0], getgrnam_r, getgrgid_r, entry, storage)) return call.Env().Undefined();
  Napi::Array members = Napi::Array::New(call.Env());
  for (uint32_t index = 0; entry.gr_mem && entry.gr_mem[index]; index++) {
    members.Set(index, orEmpty(entry.gr_mem[index]));
  }
  Napi::Object result = Napi::Object::New(call.Env());
  result.Set("name", orEmpty(entry.gr_name));
  result.Set("gid", entry.gr_gid);
  result.Set("members", members);
  return result;
}

Napi::Value groupsOf(const Call& call) {
  const std::string name = toCText(call[0], "A name");
  const auto own = static_cast<gid_t>(toInteger(call[1], "A gid", 0, UINT32_MAX));
  std::vector<gid_t> groups(64);
  int count = static_cast<int>(groups.size());
  while (getgrouplist(name.c_str(), own, groups.data(), &count) < 0) {
    if (static_cast<size_t>(count) <= groups.size()) throw systemError(call.Env(), "getgrouplist", ENOMEM, name);
    groups.resize(count);
  }
  groups.resize(count);
  groups.erase(std::remove(groups.begin(), groups.end(), own), groups.end());
  groups.insert(groups.begin(), own);
  return numberList(call.Env(), groups);
}

}  // namespace

void exportAccounts(Napi::Object addon) {
  define(addon, "findAccount", findAccount);
  define(addon, "findGroup", findGroup);
  define(addon, "groupsOf", groupsOf);
}

}  // namespace saltbox
