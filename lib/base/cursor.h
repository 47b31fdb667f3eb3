#pragma once

#include "base/bytes.h"

namespace jitinject {

// Reads fields from untrusted bytes. A read past the end yields zero or nothing and makes ok()
// false for good, so a parser reads a whole structure and checks once.
class Cursor {
 public:
  explicit Cursor(Bytes bytes) : begin_(bytes.data()), at_(begin_), end_(begin_ + bytes.size()) {}

  bool ok() const { return ok_; }
  size_t offset() const { return at_ - begin_; }
  size_t remaining() const { return end_ - at_; }
  Bytes rest() const { return {at_, end_}; }

  void fail() {
    ok_ = false;
    at_ = end_;
  }

  Bytes take(u64 size) {
    if (size > remaining()) [[unlikely]] {
      fail();
      return {};
    }
    at_ += size;
    return {at_ - size, at_};
  }

  Bytes take_array(u64 count, u64 element_size) {
    u64 size = 0;
    return take(__builtin_mul_overflow(count, element_size, &size) ? UINT64_MAX : size);
  }

  void skip(u64 size) { take(size); }

  template <class T>
  T read() {
    const Bytes field = take(sizeof(T));
    return field.empty() ? T{} : load<T>(field.data());
  }

  // A string whose NUL is consumed but not returned.
  std::string_view read_c_string() {
    const std::string_view text = text_to_nul(rest());
    skip(text.size() + 1);
    return ok_ ? text : std::string_view{};
  }

  u64 read_uleb() { return read_leb(false); }
  i64 read_sleb() { return static_cast<i64>(read_leb(true)); }

 private:
  u64 read_leb(bool is_signed) {
    u64 value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const u8 byte = read<u8>();
      value |= u64{byte & 0x7fU} << shift;
      if (byte & 0x80U) continue;
      if (is_signed && (byte & 0x40U) && shift + 7 < 64) value |= UINT64_MAX << (shift + 7);
      return value;
    }
    fail();
    return 0;
  }

  const u8* begin_;
  const u8* at_;
  const u8* end_;
  bool ok_ = true;
};

}  // namespace jitinject
