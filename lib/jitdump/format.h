// The jitdump format; see tools/perf/Documentation/jitdump-specification.txt in Linux.
// A header, then records that start at any byte. Each record starts u32 id, u32 size, u64 time.
#pragma once

#include "base/bytes.h"

namespace jitinject::jitdump {

constexpr u32 kMagic = 0x4A695444;
constexpr u64 kHeaderSize = 40;
constexpr u64 kRecordHeaderSize = 16;

// u32 pid, tid; u64 vma, address, code size, index; the name with its NUL; the code
constexpr u32 kLoad = 0;
constexpr u64 kLoadSize = 56;
// u32 pid, tid; u64 vma, old address, new address, code size, index
constexpr u32 kMove = 1;
constexpr u64 kMoveSize = 64;
// u64 address, count; each entry: u64 address, i32 line, i32 discriminator, a file with its NUL
constexpr u32 kDebugInfo = 2;
constexpr u64 kDebugInfoSize = 32;
constexpr u64 kLineEntrySize = 16;
constexpr u32 kClose = 3;
// u64 size, size of .eh_frame_hdr, mapped size; then the two sections. perf, V8 and CPython put
// .eh_frame first. The specification and LLVM put .eh_frame_hdr first.
constexpr u32 kUnwindingInfo = 4;
constexpr u64 kUnwindingInfoSize = 40;

// A dump's bytes, in either byte order. The caller has checked that fields are within them.
struct Fields {
  Bytes bytes;
  bool swapped = false;

  u32 u32_at(u64 offset) const {
    const u32 value = load<u32>(bytes.data() + offset);
    return swapped ? __builtin_bswap32(value) : value;
  }
  u64 u64_at(u64 offset) const {
    const u64 value = load<u64>(bytes.data() + offset);
    return swapped ? __builtin_bswap64(value) : value;
  }
};

}  // namespace jitinject::jitdump
