#pragma once

#include <string_view>

namespace jitinject::page {

// The files of this folder as one page, which the build makes. The profile goes between the two.
extern const std::string_view kPageFront;
extern const std::string_view kPageBack;

}  // namespace jitinject::page
