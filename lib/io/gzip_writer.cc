#include "io/gzip_writer.h"

#include <zlib.h>

#include <array>

#include "base/append.h"
#include "base/error.h"
#include "base/exhaustion.h"
#include "base/parallel.h"

namespace jitinject::io {
namespace {

struct Part {
  Buffer deflated;
  u64 size = 0;
  u32 crc = 0;
};

// Deflate blocks that end at a byte's end, so that another part's can follow.
void compress(Bytes bytes, bool is_last, Part& part) {
  constexpr int kWithoutHeader = -MAX_WBITS;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWithoutHeader, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw OutOfMemory();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, deflateEnd);
  // Taking the first match of each place saves a quarter of the time, for 2% more bytes.
  deflateTune(&stream, /*good_length=*/4, /*max_lazy=*/4, /*nice_length=*/8, /*max_chain=*/1);

  part = {{}, bytes.size(), static_cast<u32>(crc32_z(0, bytes.data(), bytes.size()))};
  std::array<u8, 64 * kKiB> out;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  do {
    // zlib counts in 32 bits.
    const Bytes piece = bytes.first(std::min<size_t>(bytes.size(), UINT32_MAX));
    bytes = bytes.subspan(piece.size());
    stream.next_in = piece.data();
    stream.avail_in = piece.size();
    do {
      stream.next_out = out.data();
      stream.avail_out = out.size();
      deflate(&stream, is_last && bytes.empty() ? Z_FINISH : Z_SYNC_FLUSH);
      part.deflated.insert(part.deflated.end(), out.data(), stream.next_out);
    } while (stream.avail_out == 0);
  } while (!bytes.empty());
}

}  // namespace

void write_gzip(const File& file, size_t part_count, const MakePart& make) {
  // RFC 1952: deflate, no name or time, the fastest method, Unix.
  constexpr std::array<u8, 10> kHeader{0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 4, 3};
  file.write(kHeader);

  PerWorker<std::string> buffers;
  std::vector<Part> parts(pipeline_slots());
  u64 size = 0;
  u32 crc = 0;
  pipeline(
      part_count,
      [&](size_t part, size_t slot) {
        std::string& bytes = buffers.local();
        bytes.clear();
        make(part, bytes);
        compress(text_bytes(bytes), part + 1 == part_count, parts[slot]);
      },
      [&](size_t /*part*/, size_t slot) {
        const Part part = std::move(parts[slot]);
        file.write(part.deflated);
        crc = crc32_combine(crc, part.crc, static_cast<z_off_t>(part.size));
        size += part.size;
      });
  Buffer trailer;
  append<u32>(trailer, crc);
  append<u32>(trailer, size);
  file.write(trailer);
}

}  // namespace jitinject::io
