#pragma once

#include <string_view>

namespace jitinject {

// The last bytes of every build id that we make, by which we know our images under any name.
constexpr std::string_view kBuildIdSignature = "JITi";

}  // namespace jitinject
