#include "launch/libraries.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/error.h"
#include "preload/protocol.h"

namespace jitinject::launch {

void create_readable(const std::filesystem::path& path, Bytes contents) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) throw Error::from_errno(path.string(), "create");
  io::File file(descriptor, path);
  file.write(contents);
  fchmod(descriptor, 0644);  // whatever the umask
  file.close();
}

io::File put_agent_in(const std::filesystem::path& folder) {
  create_readable(folder / preload::kAgentName, kAgentLibrary);
  const std::filesystem::path path = folder / preload::kAgentLockName;
  create_readable(path, {});
  io::File lock(open(path.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC), path);
  if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0)
    throw Error::from_errno(path.string(), "lock");
  return lock;
}

}  // namespace jitinject::launch
