// Fixed-width integers, views of bytes, and access to fields at any alignment.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace jitinject {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

using Bytes = std::span<const u8>;
using MutableBytes = std::span<u8>;
using Buffer = std::vector<u8>;

static_assert(std::endian::native == std::endian::little, "big-endian hosts are not supported");

constexpr u64 kKiB = 1024;
constexpr u64 kMiB = 1024 * kKiB;
constexpr u64 kGiB = 1024 * kMiB;
constexpr u64 kPageSize = 4 * kKiB;

template <class T>
T load(const u8* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(u8* to, std::type_identity_t<T> value) {
  std::memcpy(to, &value, sizeof value);
}

constexpr u64 align_down(u64 value, u64 alignment) { return value & ~(alignment - 1); }
constexpr u64 align_up(u64 value, u64 alignment) {
  return align_down(value + alignment - 1, alignment);
}
constexpr u64 divide_up(u64 value, u64 divisor) { return (value + divisor - 1) / divisor; }
constexpr u64 saturating_add(u64 a, u64 b) { return a + b < a ? UINT64_MAX : a + b; }

// Fibonacci hashing, for the slots of caches.
constexpr u64 hash_bits(u64 key, unsigned bits) { return key * 0x9e3779b97f4a7c15 >> (64 - bits); }

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes text_bytes(std::string_view text) {
  return {reinterpret_cast<const u8*>(text.data()), text.size()};
}

// As ==, for long texts that are mostly the very same view.
inline bool is_same_text(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.data() == b.data() || a == b);
}

// The text before the first NUL, or all of it.
inline std::string_view text_to_nul(Bytes bytes) {
  const std::string_view text = as_text(bytes);
  return text.substr(0, text.find('\0'));
}

template <class T>
Bytes object_bytes(const T& object) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const u8*>(&object), sizeof object};
}

template <class Array>
Bytes array_bytes(const Array& array) {
  using Element = typename Array::value_type;
  static_assert(std::is_trivially_copyable_v<Element>);
  return {reinterpret_cast<const u8*>(array.data()), array.size() * sizeof(Element)};
}

}  // namespace jitinject
