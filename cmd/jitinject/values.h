// Reads the values of flags. Each function throws UsageError for a bad one.
#pragma once

#include <string>

#include "base/bytes.h"

namespace jitinject::cli {

// Decimal, or hexadecimal after "0x".
u64 parse_count(const std::string& text, u64 least, u64 most);
// A number and a unit, as nanoseconds.
u64 parse_duration(const std::string& text);
// From 0 to 100, with or without "%".
double parse_percent(const std::string& text);

}  // namespace jitinject::cli
