// A site is a place in code, before it has a name. Naming waits until all sites are known.
#pragma once

#include <mutex>
#include <unordered_map>

#include "recording/code.h"

namespace jitinject::stacks {

struct Site {
  enum Kind : u8 { kJit, kMapped, kKernel, kUnknown };

  Kind kind = kUnknown;
  bool is_return = false;
  u32 within = 0;  // a FunctionId for kJit, a MappingId for kMapped
  u64 offset = 0;  // into that function or file; for kKernel, the address

  bool operator==(const Site&) const = default;
};

// Numbers sites for all threads, so the numbers depend on their timing and must not reach a file.
class SiteTable {
 public:
  u32 add(const Site& site);
  const std::vector<Site>& all() const { return sites_; }

 private:
  struct Hash {
    size_t operator()(const Site& site) const { return site.offset + (u64{site.within} << 20); }
  };

  std::mutex mutex_;
  std::unordered_map<Site, u32, Hash> ids_;
  std::vector<Site> sites_;
};

// One thread's way from addresses to sites.
class SiteFinder {
 public:
  enum Role : u8 { kRunning, kReturn, kKernelRunning, kKernelReturn };

  struct alignas(32) Found {
    u64 key = 0;
    u64 from_time = 0;
    u64 duration = 0;
    u32 site = 0;
    u32 process : 27 = 0;
    u32 role : 2 = 0;
    u32 verdict : 3 = 0;
  };

  SiteFinder(const recording::Recording& recording, const recording::Code& code, SiteTable& table)
      : recording_(recording), code_(code), table_(table) {}

  const Found& find(model::ProcessId process, u64 address, u64 time, Role role) {
    constexpr u64 kGoldenRatio = 0x9e3779b97f4a7c15;
    // Running addresses seldom repeat, and would push out the return addresses, which do.
    Found& found =
        cache_[((address + process) * kGoldenRatio >> (64 - kSlotBits) << 1) | (role & 1)];
    const bool is_known = found.key == address && time - found.from_time < found.duration &&
                          found.process == process && found.role == role;
    if (!is_known) [[unlikely]]
      found = look_up(process, address, time, role);
    return found;
  }

 private:
  static constexpr unsigned kSlotBits = 16;

  Found look_up(model::ProcessId process, u64 address, u64 time, Role role);

  const recording::Recording& recording_;
  const recording::Code& code_;
  SiteTable& table_;
  BigArray<Found> cache_{size_t{2} << kSlotBits};
};

}  // namespace jitinject::stacks
