#pragma once

namespace jitinject {

// Starts bringing memory into the processor's cache. Any address will do.
inline void fetch_soon(const void* address) {
  __builtin_prefetch(address);
  // Otherwise GCC finds that a function which only prefetches has no effect, and drops its calls.
  asm volatile("");
}

}  // namespace jitinject
