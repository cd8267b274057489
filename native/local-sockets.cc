// Unix sockets.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "exports.h"
#include "system.h"

namespace saltbox {
namespace {

constexpr int kSocketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;
// The kernel lowers this to net.core.somaxconn.
constexpr int kBacklog = 4096;

// Makes a socket, and binds or connects it to the path.
OwnedFd attachSocket(Napi::Value pathValue, const char* step, int (*attach)(int, const sockaddr*, socklen_t)) {
  const Napi::Env env = pathValue.Env();
  const std::string path = toCText(pathValue, "A socket's path");
  if (path.empty()) throw systemError(env, step, ENOENT);
  sockaddr_un address{};
  address.sun_family = AF_UNIX;

  // An address holds only 107 bytes, so a longer path goes through a descriptor of its folder.
  std::string shortPath = path;
  OwnedFd folder;
  if (const size_t slash = path.rfind('/'); path.size() >= sizeof address.sun_path && slash != std::string::npos) {
    const std::string folderPath = path.substr(0, slash + 1);
    folder.reset(check(env, step, open(folderPath.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), path));
    shortPath = "/proc/self/fd/" + std::to_string(folder.get()) + path.substr(slash);
  }
  if (shortPath.size() >= sizeof address.sun_path) throw systemError(env, step, ENAMETOOLONG, path);
  shortPath.copy(address.sun_path, shortPath.size());

  OwnedFd fd(check(env, "socket", socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0)));
  check(env, step, attach(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), path);
  return fd;
}

Napi::Value listenUnix(const Call& call) {
  OwnedFd fd = attachSocket(call[0], "bind", bind);
  check(call.Env(), "listen", listen(fd.get(), kBacklog));
  return Napi::Number::New(call.Env(), fd.release());
}

Napi::Value connectUnix(const Call& call) {
  return Napi::Number::New(call.Env(), attachSocket(call[0], "connect", connect).release());
}

Napi::Value acceptUnix(const Call& call) {
  const int listener = toDescriptor(call[0]);
  const int fd = retryInterrupted([&] { return accept4(listener, nullptr, nullptr, kSocketFlags); });
  if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return call.Env().Undefined();
  return Napi::Number::New(call.Env(), check(call.Env(), "accept", fd));
}

Napi::Value socketPair(const Call& call) {
  int ends[2];
  check(call.Env(), "socketpair", socketpair(AF_UNIX, SOCK_STREAM | kSocketFlags, 0, ends));
  return numberList(call.Env(), ends);
}

Napi::Value sendDatagram(const Call& call) {
  const Napi::Env env = call.Env();
  const std::string name = toCText(call[0], "A socket's address");
  const std::string text = toText(call[1], "A datagram");
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (name.size() > sizeof address.sun_path) throw systemError(env, "sendto", ENAMETOOLONG, name);
  name.copy(address.sun_path, name.size());
  if (address.sun_path[0] == '@') address.sun_path[0] = '\0';
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size());

  const OwnedFd fd(check(env, "socket", socket(AF_UNIX, SOCK_DGRAM | kSocketFlags, 0)));
  const auto* target = reinterpret_cast<const sockaddr*>(&address);
  check(env, "sendto", sendto(fd.get(), text.data(), text.size(), MSG_NOSIGNAL, target, size), name);
  return env.Undefined();
}

Napi::Value peerCredentials(const Call& call) {
  ucred peer{};
  socklen_t size = sizeof peer;
  check(call.Env(), "getsockopt", getsockopt(toDescriptor(call[0]), SOL_SOCKET, SO_PEERCRED, &peer, &size));
  Napi::Object result = Napi::Object::New(call.Env());
  result.Set("pid", peer.pid);
  result.Set("uid", peer.uid);
  result.Set("gid", peer.gid);
  return result;
}

}  // namespace

void exportLocalSockets(Napi::Object addon) {
  define(addon, "listenUnix", listenUnix);
  define(addon, "acceptUnix", acceptUnix);
  define(addon, "connectUnix", connectUnix);
  define(addon, "socketPair", socketPair);
  define(addon, "sendDatagram", sendDatagram);
  define(addon, "peerCredentials", peerCredentials);
}

}  // namespace saltbox
