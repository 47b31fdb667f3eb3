// The digits of data: URLs, and of the numbers in a source map.
#pragma once

#include <array>
#include <string_view>

#include "base/bytes.h"

namespace jitinject::debuginfo {

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr u8 kNoDigit = 64;

inline u8 base64_value(char digit) {
  static constexpr std::array<u8, 256> kValues = [] {
    std::array<u8, 256> values{};
    values.fill(kNoDigit);
    for (size_t i = 0; i < kBase64Digits.size(); ++i) values[static_cast<u8>(kBase64Digits[i])] = i;
    return values;
  }();
  return kValues[static_cast<u8>(digit)];
}

}  // namespace jitinject::debuginfo
