// What our JVM agent adds to a jitdump, all of which stock perf passes over. docs/formats.md has
// the layout.
#pragma once

#include "base/bytes.h"

namespace jitinject::jitdump {

// The header's padding has this mark in its upper half, and the version in its lower.
constexpr u32 kAgentMark = 0x4A49;
constexpr u32 kAgentVersion = 1;

// Methods are numbered from 0, which is the compiled one. Calls are numbered from 1, and a line
// entry has its call's number as its discriminator.
struct AgentCall {
  u32 method = 0;
  u32 caller = 0;
  u32 line = 0;  // in the caller
};

// An interpreted method is a load of this size at its Method*, which no two share. A frame that
// runs it is given the address in the middle, so that a step back from there stays within it.
constexpr u32 kInterpretedSize = 16;
constexpr u32 kInterpretedOffset = 8;

}  // namespace jitinject::jitdump
