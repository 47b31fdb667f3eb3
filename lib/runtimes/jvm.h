// The symbols that JVMTI agents write, such as La/B;f(I)V.
#pragma once

#include <optional>
#include <string_view>

#include "base/function.h"

namespace jitinject::runtimes::jvm {

// All of HotSpot's interpreter is one piece of code.
constexpr std::string_view kInterpreter = "Interpreter";

bool is_method(std::string_view symbol);
// Its name and signature. Nothing if it is not the symbol of a method.
std::optional<Function> parse_method(std::string_view symbol);

}  // namespace jitinject::runtimes::jvm
