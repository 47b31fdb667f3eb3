#include "io/contents.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "io/decompressor.h"

namespace jitinject::io {
namespace {

Buffer peek_at_pipe(const File& pipe, size_t size) {
  const auto [copy, writer] = File::pipe(pipe.name());
  const ssize_t copied = TEMP_FAILURE_RETRY(tee(pipe.descriptor(), writer.descriptor(), size, 0));
  Buffer start(std::max<ssize_t>(copied, 0));
  copy.read(start);
  return start;
}

void require_within(u64 limit, u64 size, const File& file) {
  if (size > limit)
    throw Error(file.name(), fmt::format("larger than the limit of {} MiB", limit / kMiB));
}

// Of a regular file's compressed bytes from `start` on. It keeps none of them.
u64 decompressed_size(const File& file, u64 start, u64 limit) {
  Buffer block = file.read_up_to(start, 64 * kKiB);
  const std::unique_ptr<Decompressor> decompressor = Decompressor::for_file(file.name(), block);
  u64 size = 0;
  for (; decompressor && !block.empty(); block = file.read_up_to(start += block.size(), 64 * kKiB))
    decompressor->feed(block,
                       [&](Bytes more) { require_within(limit, size += more.size(), file); });
  return size;
}

}  // namespace

Buffer peek_plain(const File& file) {
  constexpr size_t kZstdBlock = 132 * kKiB;  // It gives nothing until it has a whole one.
  const mode_t mode = file.status().st_mode;
  Buffer start;
  if (S_ISREG(mode)) start = file.read_up_to(lseek(file.descriptor(), 0, SEEK_CUR), kZstdBlock);
  if (S_ISFIFO(mode)) start = peek_at_pipe(file, kZstdBlock);
  const std::unique_ptr<Decompressor> decompressor = Decompressor::for_file(file.name(), start);
  if (!decompressor) return start;

  constexpr size_t kStep = 256;
  Buffer plain;
  for (size_t at = 0; at < start.size() && plain.size() < kStep; at += kStep) {
    decompressor->feed(Bytes(start).subspan(at, std::min(kStep, start.size() - at)),
                       [&](Bytes more) { plain.insert(plain.end(), more.begin(), more.end()); });
  }
  return plain;
}

std::string read_plain(const File& file, u64 limit) {
  std::string plain;
  const off_t start = lseek(file.descriptor(), 0, SEEK_CUR);  // -1 for a pipe
  const auto keep = [&](Bytes more) {
    // Counting first refuses a file past the limit before it has filled that much memory.
    constexpr u64 kLarge = 128 * kMiB;
    const u64 size = plain.size() + more.size();
    if (size > std::max<u64>(kLarge, plain.capacity()) && start >= 0)
      plain.reserve(decompressed_size(file, start, limit) + kPageSize);
    require_within(limit, size, file);
    plain += as_text(more);
  };
  Buffer block(64 * kKiB);
  Bytes bytes = Bytes(block).first(file.read(block));
  const std::unique_ptr<Decompressor> decompressor = Decompressor::for_file(file.name(), bytes);
  if (!decompressor) {
    require_within(limit, file.size(), file);
    plain.reserve(file.size() + kPageSize);  // Parsers that read in blocks need a little more.
  }
  for (; !bytes.empty(); bytes = Bytes(block).first(file.read(block))) {
    if (decompressor) {
      decompressor->feed(bytes, keep);
    } else {
      keep(bytes);
    }
  }
  return plain;
}

}  // namespace jitinject::io
