// Naming and dropping the TCP connections that libzmq owns.
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <climits>

#include "exports.h"
#include "system.h"

namespace saltbox {
namespace {

// libzmq's thread may close a descriptor, and reuse its number, between any two of our calls. A copy cannot change.
// The copy takes a number that is kept for it, since connections need dropping most when they have taken all others.
class PinnedSocket {
 public:
  explicit PinnedSocket(Napi::Value value) {
    const int fd = static_cast<int>(toInteger(value, "A descriptor", -1, INT_MAX));
    for (int* kept : {&placeholder_, &slot_}) {
      if (*kept < 0) *kept = eventfd(0, EFD_CLOEXEC);
      if (*kept < 0) throw systemError(value.Env(), "eventfd", errno);
    }
    // If `fd` is closed, the slot stays what it was, which is no socket.
    dup3(fd, slot_, O_CLOEXEC);
  }
  PinnedSocket(const PinnedSocket&) = delete;
  ~PinnedSocket() { dup3(placeholder_, slot_, O_CLOEXEC); }

  int get() const { return slot_; }

 private:
  static inline int placeholder_ = -1;
  static inline int slot_ = -1;
};

template <typename Value>
bool readOption(const PinnedSocket& socket, int option, Value& value) {
  socklen_t size = sizeof value;
  return getsockopt(socket.get(), SOL_SOCKET, option, &value, &size) == 0;
}

// Emulators and kernels before 4.12 give no cookie. An inode's number repeats only after billions of others.
bool readCookie(const PinnedSocket& socket, uint64_t& cookie) {
  if (readOption(socket, SO_COOKIE, cookie)) return true;
  struct stat status {};
  if (fstat(socket.get(), &status) < 0) return false;
  cookie = status.st_ino;
  return S_ISSOCK(status.st_mode);
}

struct Endpoint {
  char address[INET6_ADDRSTRLEN];
  int port;
};

bool readEndpoint(const PinnedSocket& socket, int (*getName)(int, sockaddr*, socklen_t*), Endpoint& endpoint) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } name{};
  socklen_t size = sizeof name;
  if (getName(socket.get(), &name.any, &size) < 0) return false;
  const auto print = [&](int family, const void* host, uint16_t port) {
    endpoint.port = ntohs(port);
    return inet_ntop(family, host, endpoint.address, sizeof endpoint.address) != nullptr;
  };
  if (name.any.sa_family == AF_INET) return print(AF_INET, &name.v4.sin_addr, name.v4.sin_port);
  if (name.any.sa_family != AF_INET6) return false;
  // An IPv4 peer reads the same whether or not the listener also takes IPv6.
  const in6_addr& address = name.v6.sin6_addr;
  if (IN6_IS_ADDR_V4MAPPED(&address)) return print(AF_INET, address.s6_addr + 12, name.v6.sin6_port);
  return print(AF_INET6, &address, name.v6.sin6_port);
}

Napi::Value socketIdentity(const Call& call) {
  const PinnedSocket socket(call[0]);
  int type = 0;
  uint64_t cookie = 0;
  Endpoint local{};
  Endpoint peer{};
  if (!readOption(socket, SO_TYPE, type) || type != SOCK_STREAM || !readEndpoint(socket, getsockname, local) ||
      !readEndpoint(socket, getpeername, peer)) {
    return call.Env().Undefined();
  }
  if (!readCookie(socket, cookie)) throw systemError(call.Env(), "fstat", errno);
  Napi::Object identity = Napi::Object::New(call.Env());
  identity.Set("cookie", Napi::BigInt::New(call.Env(), cookie));
  identity.Set("localPort", local.port);
  identity.Set("peerAddress", static_cast<const char*>(peer.address));
  identity.Set("peerPort", peer.port);
  return identity;
}

Napi::Value shutdownSocket(const Call& call) {
  if (!call[1].IsBigInt()) throw Napi::TypeError::New(call.Env(), "cookie must be a bigint");
  bool fits = false;
  const uint64_t expected = call[1].As<Napi::BigInt>().Uint64Value(&fits);
  const PinnedSocket socket(call[0]);
  uint64_t cookie = 0;
  const bool isSame = fits && readCookie(socket, cookie) && cookie == expected;
  return Napi::Boolean::New(call.Env(), isSame && shutdown(socket.get(), SHUT_RDWR) == 0);
}

}  // namespace

void exportTcpSockets(Napi::Object addon) {
  define(addon, "socketIdentity", socketIdentity);
  define(addon, "shutdownSocket", shutdownSocket);
}

}  // namespace saltbox
