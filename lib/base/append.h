// Appends fields to a Buffer.
#pragma once

#include "base/bytes.h"

namespace jitinject {

void append_bytes(Buffer& out, Bytes bytes);
void append_c_string(Buffer& out, std::string_view text);
void append_uleb(Buffer& out, u64 value);
void append_sleb(Buffer& out, i64 value);

// The type is always spelled out, so that a field's width shows where it is written.
template <class T>
void append(Buffer& out, std::type_identity_t<T> value) {
  append_bytes(out, object_bytes(value));
}

// An address of a 32-bit or 64-bit target.
inline void append_word(Buffer& out, u64 value, size_t word_size) {
  append_bytes(out, object_bytes(value).first(word_size));
}

// Appends zeros until the bytes from `start` on are a multiple of `alignment`.
inline void pad_to(Buffer& out, size_t alignment, size_t start = 0) {
  out.resize(start + align_up(out.size() - start, alignment));
}

}  // namespace jitinject
