// For library code that an input can send into an endless loop, or off the end of the stack.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace jitinject {

// make(i) for each i below `count`, computed in a child process. An item has no result if it
// crashes or passes limits::kConfinedTime. Nor has any after too many such, or if no process can be
// made. Call it outside of parallel work.
std::vector<std::optional<std::string>> make_confined(
    size_t count, const std::function<std::string(size_t)>& make);

}  // namespace jitinject
