// Reads the values of flags. Each function throws UsageError for a bad one.
#pragma once

#include <CLI/Error.hpp>
#include <string>

#include "base/bytes.h"

namespace jitinject::cli {

using Arguments = std::vector<std::string>;
using Text = const std::string&;
using UsageError = CLI::ValidationError;

// Decimal, or hexadecimal after "0x". CLI11's own numbers would take 010 for 8.
u64 parse_count(const std::string& text, u64 least, u64 most);
// A number and a unit, as nanoseconds.
u64 parse_duration(const std::string& text);
// From 0 to 100, with or without "%".
double parse_percent(const std::string& text);

}  // namespace jitinject::cli
