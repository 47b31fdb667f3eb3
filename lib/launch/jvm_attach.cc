#include "launch/jvm_attach.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"

namespace jitinject::launch {
namespace {

using std::chrono::seconds;

constexpr seconds kTimeToListen(5);
constexpr seconds kTimeToAnswer(30);

std::string name_of(const Jvm& jvm) { return fmt::format("process {}", jvm.pid); }

// Nothing unless it is the JVM itself that listens there.
std::optional<io::File> try_to_connect(const Jvm& jvm) {
  io::File socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), name_of(jvm));
  if (socket.descriptor() < 0) throw Error::from_errno(name_of(jvm), "make a socket for it");
  const timeval limit{kTimeToAnswer.count(), 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket.descriptor(), SOL_SOCKET, option, &limit, sizeof limit);
  sockaddr_un address{AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "{}/.java_pid{}",
                   jvm.tmp.string(), jvm.inner_pid);
  ucred peer{};
  socklen_t size = sizeof peer;
  if (connect(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.pid != jvm.pid)
    return std::nullopt;
  return socket;
}

// A JVM starts to listen when it gets SIGQUIT while this file is there.
io::File connect_to(const Jvm& jvm) {
  std::optional<io::File> socket = try_to_connect(jvm);
  if (socket) return std::move(*socket);
  if (!jvm.can_be_woken) throw Error(name_of(jvm), "its attach mechanism is off");
  const std::filesystem::path trigger = jvm.tmp / fmt::format(".attach_pid{}", jvm.inner_pid);
  if (mknod(trigger.c_str(), S_IFREG | 0600, 0) != 0 && errno != EEXIST)
    throw Error::from_errno(name_of(jvm), "write to its /tmp");
  const auto deadline = std::chrono::steady_clock::now() + kTimeToListen;
  const bool is_signalled = kill(jvm.pid, SIGQUIT) == 0;
  while (is_signalled && !socket && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    socket = try_to_connect(jvm);
  }
  unlink(trigger.c_str());
  if (!socket) throw NoAnswer(name_of(jvm));
  return std::move(*socket);
}

}  // namespace

// The C library's functions would change all of our threads.
AsUserOf::AsUserOf(const Jvm& jvm) {
  if (!was_root_) return;
  syscall(SYS_setresgid, -1, jvm.group, -1);
  if (syscall(SYS_setresuid, -1, jvm.user, -1) == 0) return;
  syscall(SYS_setresgid, -1, group_, -1);
  throw Error(name_of(jvm), "we cannot act as its user");
}

AsUserOf::~AsUserOf() {
  if (!was_root_) return;
  syscall(SYS_setresuid, -1, 0, -1);
  syscall(SYS_setresgid, -1, group_, -1);
}

// A request is the protocol's version and four more words, each ended by a NUL. An answer starts
// with a line that has its status.
std::string ask(const Jvm& jvm, const std::array<std::string, 4>& request) {
  const io::File socket = connect_to(jvm);
  const std::string_view nul("\0", 1);
  const std::string words = fmt::format("1{0}{1}{0}", nul, fmt::join(request, nul));
  Buffer answer(kPageSize);
  size_t size = 0;
  if (send(socket.descriptor(), words.data(), words.size(), MSG_NOSIGNAL) >= 0)
    size =
        std::max<ssize_t>(recv(socket.descriptor(), answer.data(), answer.size(), MSG_WAITALL), 0);
  const std::vector<std::string_view> lines = split(as_text(Bytes(answer).first(size)), "\n");
  if (lines.empty()) throw NoAnswer(name_of(jvm));
  std::string said(lines.size() > 1 ? lines[1] : "");
  if (lines[0] != "0") throw Error(name_of(jvm), said.empty() ? "it refuses" : said);
  return said;
}

}  // namespace jitinject::launch
