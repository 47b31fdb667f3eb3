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
  const auto require_room = [&](u64 size) {
    if (size > limit)
      throw Error(file.name(), fmt::format("larger than the limit of {} MiB", limit / kMiB));
  };
  const auto keep = [&](Bytes more) {
    require_room(plain.size() + more.size());
    plain += as_text(more);
  };
  Buffer block(64 * kKiB);
  Bytes bytes = Bytes(block).first(file.read(block));
  const std::unique_ptr<Decompressor> decompressor = Decompressor::for_file(file.name(), bytes);
  if (!decompressor) {
    require_room(file.size());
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
