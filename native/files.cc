// Extended attributes, special files and the figures of a file system. Every call follows a link at its path.
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "binding.h"
#include "exports.h"

namespace saltbox {
namespace {

Napi::Value listXattrs(const Call& call) {
  const std::string path = toCText(call[0], "path");
  std::vector<char> names(XATTR_LIST_MAX);
  const ssize_t size = listxattr(path.c_str(), names.data(), names.size());
  Napi::Array list = Napi::Array::New(call.Env());
  if (size < 0 && errno == ENOTSUP) return list;
  check(call.Env(), "listxattr", size, path);
  for (ssize_t start = 0; start < size;) {
    const std::string name(&names[start]);
    list.Set(list.Length(), name);
    start += static_cast<ssize_t>(name.size()) + 1;
  }
  return list;
}

Napi::Value getXattr(const Call& call) {
  const std::string path = toCText(call[0], "path");
  const std::string name = toCText(call[1], "name");
  std::vector<uint8_t> value(XATTR_SIZE_MAX);
  const ssize_t size = getxattr(path.c_str(), name.c_str(), value.data(), value.size());
  if (size < 0 && (errno == ENODATA || errno == ENOTSUP)) return call.Env().Undefined();
  return Napi::Buffer<uint8_t>::Copy(call.Env(), value.data(), check(call.Env(), "getxattr", size, path));
}

void setXattr(const Call& call) {
  const std::string path = toCText(call[0], "path");
  const std::string name = toCText(call[1], "name");
  const Bytes value = toBytes(call[2], "value");
  check(call.Env(), "setxattr", setxattr(path.c_str(), name.c_str(), value.data, value.size, 0), name);
}

void removeXattr(const Call& call) {
  const std::string path = toCText(call[0], "path");
  const std::string name = toCText(call[1], "name");
  if (removexattr(path.c_str(), name.c_str()) == 0 || errno == ENODATA || errno == ENOTSUP) return;
  throw systemError(call.Env(), "removexattr", errno, name);
}

void makeNode(const Call& call) {
  const std::string path = toCText(call[0], "path");
  const auto mode = static_cast<mode_t>(toInteger(call[1], "mode", 0, 0177777));
  const dev_t device = makedev(toInteger(call[2], "major", 0, 0xfff), toInteger(call[3], "minor", 0, 0xfffff));
  // glibc has had a symbol for mknod only since 2.33.
  check(call.Env(), "mknod", syscall(SYS_mknodat, AT_FDCWD, path.c_str(), mode, device), path);
}

Napi::Value describeFileSystem(const Call& call) {
  const std::string path = toCText(call[0], "path");
  struct statvfs found {};
  check(call.Env(), "statvfs", retryInterrupted([&] { return statvfs(path.c_str(), &found); }), path);
  const std::pair<const char*, uint64_t> fields[] = {
      {"f_bavail", found.f_bavail}, {"f_bfree", found.f_bfree},   {"f_blocks", found.f_blocks},
      {"f_bsize", found.f_bsize},   {"f_favail", found.f_favail}, {"f_ffree", found.f_ffree},
      {"f_files", found.f_files},   {"f_flag", found.f_flag},     {"f_frsize", found.f_frsize},
      {"f_namemax", found.f_namemax}};
  Napi::Object figures = Napi::Object::New(call.Env());
  for (const auto& [name, number] : fields) figures.Set(name, static_cast<double>(number));
  return figures;
}

}  // namespace

void exportFiles(Napi::Object addon) {
  define(addon, "listXattrs", listXattrs);
  define(addon, "getXattr", getXattr);
  define(addon, "setXattr", setXattr);
  define(addon, "removeXattr", removeXattr);
  define(addon, "mknod", makeNode);
  define(addon, "statvfs", describeFileSystem);
}

}  // namespace saltbox
