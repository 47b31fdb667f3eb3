#include "agent/dump_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "jitdump/agent_format.h"
#include "jitdump/format.h"
#include "preload/text.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker's name
extern "C" __attribute__((visibility("hidden"))) const Elf64_Ehdr __ehdr_start;

namespace jitinject::agent {
namespace {

using preload::Path;

int create_in(const char* folder) {
  return openat(AT_FDCWD, Path(folder, "/jit-", getpid(), ".dump").c_str(),
                O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
}

// perf accepts only this name. A file that has it already may belong to an earlier recording.
int create_anew(const char* folder) {
  const int file = create_in(folder);
  if (file >= 0 || errno != EEXIST) return file;
  Path other(folder, "/jitdump-XXXXXX");
  return mkdtemp(other.data()) ? create_in(other.c_str()) : -1;
}

}  // namespace

u64 now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * u64{1'000'000'000}) + time.tv_nsec;
}

bool DumpFile::create(const char* folder) {
  descriptor_ = create_anew(folder);
  if (descriptor_ < 0) return false;
  // It fails where the folder may hold no code. The dump is then found by its name.
  marker_ = mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor_, 0);
  time_of_header_ = now();
  users_ = 1;
  is_on_ = true;
  Output header;
  header.put(jitdump::kMagic, u32{1}, u32{jitdump::kHeaderSize}, u32{__ehdr_start.e_machine},
             (jitdump::kAgentMark << 16) | jitdump::kAgentVersion, getpid(), time_of_header_,
             u64{0});
  write(header);
  return is_on_;
}

void DumpFile::turn_off() {
  if (is_on_.exchange(false)) release();
}

// Closing it sooner could send a late write to whichever file gets its number.
void DumpFile::release() {
  if (--users_ > 0) return;
  if (marker_ != MAP_FAILED) munmap(marker_, 1);
  close(descriptor_);
}

void DumpFile::write_load(Output& records, u64 time, std::string_view symbol, Bytes code) {
  const auto size = static_cast<u32>(jitdump::kLoadSize + symbol.size() + 1 + code.size());
  const auto address = reinterpret_cast<u64>(code.data());
  records.put(jitdump::kLoad, size, time, getpid(), static_cast<u32>(syscall(SYS_gettid)), address,
              address, u64{code.size()}, ++loads_);
  records.put_text(symbol);
  write(records, code);
}

void DumpFile::write(const Output& records, Bytes rest) {
  if (!is_on_) return;
  u32 users = users_;
  while (users > 0 && !users_.compare_exchange_weak(users, users + 1)) {
  }
  if (users == 0) return;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): writev() only reads it.
  const std::array<iovec, 2> parts{
      {{records.items().data(), records.size()}, {const_cast<u8*>(rest.data()), rest.size()}}};
  const size_t size = records.size() + rest.size();
  if (!records.is_whole() ||
      std::cmp_not_equal(writev(descriptor_, parts.data(), parts.size()), size))
    turn_off();
  release();
}

}  // namespace jitinject::agent
