#pragma once

#include <string>

namespace jitinject::dso {

// A name of C++, Rust or the JVM as its source has it, and any other as it is. As in perf, C++
// names lose their parameters, and Rust's their hashes.
std::string demangle(const std::string& name);

}  // namespace jitinject::dso
