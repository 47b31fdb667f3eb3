#include "io/packed_spool.h"

#include <zstd.h>

#include "base/error.h"
#include "base/exhaustion.h"

namespace jitinject::io {

Buffer PackedSpool::pack(Bytes block) {
  Buffer packed(ZSTD_compressBound(block.size()));
  const size_t size = ZSTD_compress(packed.data(), packed.size(), block.data(), block.size(), 1);
  if (ZSTD_isError(size)) throw OutOfMemory();
  packed.resize(size);
  packed.shrink_to_fit();
  return packed;
}

Range PackedSpool::append(Bytes packed) {
  spool_.append(packed);
  return {spool_.size() - packed.size(), spool_.size()};
}

Buffer PackedSpool::unpack(Range place) const {
  const Buffer packed = spool_.file().read_up_to(place.begin, place.size());
  const u64 size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  invariant(size < ZSTD_CONTENTSIZE_ERROR, "a spool holds what was written to it");
  Buffer block(size);
  if (ZSTD_decompress(block.data(), size, packed.data(), packed.size()) != size)
    throw OutOfMemory();
  return block;
}

}  // namespace jitinject::io
