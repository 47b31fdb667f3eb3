// For the runtimes whose options lib/preload can take out of the environment again.
#pragma once

#include "preload/protocol.h"
#include "runtimes/runtime.h"

namespace jitinject::runtimes {

constexpr Setting setting_of(const preload::Options& options, std::string_view trial = {}) {
  return {options.variable, options.words, options.separator, trial};
}

}  // namespace jitinject::runtimes
