#include "base/append.h"

namespace jitinject {

void append_bytes(Buffer& out, Bytes bytes) { out.insert(out.end(), bytes.begin(), bytes.end()); }

void append_c_string(Buffer& out, std::string_view text) {
  append_bytes(out, text_bytes(text));
  out.push_back(0);
}

void append_uleb(Buffer& out, u64 value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<u8>(value | 0x80));
  out.push_back(static_cast<u8>(value));
}

void append_sleb(Buffer& out, i64 value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7) out.push_back(static_cast<u8>(value | 0x80));
  out.push_back(static_cast<u8>(value & 0x7f));
}

}  // namespace jitinject
